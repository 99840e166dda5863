// A shared library that calls back. -DHELPER names its inner function, so two builds differ.
static int loaded;

__attribute__((constructor)) static void on_load(void)
{
	loaded = 1;
}

__attribute__((noipa)) static int HELPER(int (*callback)(int), int n)
{
	return callback(n) + loaded;
}

int plugin_run(int (*callback)(int), int n)
{
	return HELPER(callback, n) + 1;
}
