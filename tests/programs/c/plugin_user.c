// Calls plugin.c: linked in with -DLINKED, or else each library named, loaded and unloaded in turn.
#include <dlfcn.h>
#include <stdio.h>

typedef int plugin_function(int (*)(int), int);
plugin_function plugin_run;

int twice(int n)
{
	return 2 * n;
}

void use(plugin_function *run)
{
	for (int n = 0; n < 5; n++)
		printf("%d\n", run(twice, n));
}

int main(int argc, char **argv)
{
#ifdef LINKED
	use(plugin_run);
#endif
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (!library) {
			puts(dlerror());
			continue;
		}
		use(dlsym(library, "plugin_run"));
		dlclose(library);
	}
	return 0;
}
