/* The signatures of common functions of the C library, in the formats of -A. */
#include "utils/recording/capture/libc.h"

#include "utils/recording/capture/spec.h"

/*
 * "NAME/FORMAT ..." for the arguments, and the format of the result. A "*" marks a buffer whose
 * length is the next argument. What a function fills in is shown as an address.
 */
static const struct libc_function {
	const char *names; /* each between blanks */
	const char *arguments, *result;
} functions[] = {
	{ " malloc valloc _Znwm _Znam ", "size/u", "x" },
	{ " calloc ", "count/u size/u", "x" },
	{ " realloc ", "ptr/x size/u", "x" },
	{ " reallocarray ", "ptr/x count/u size/u", "x" },
	{ " aligned_alloc memalign ", "alignment/u size/u", "x" },
	{ " posix_memalign ", "ptr/x alignment/u size/u", "i32" },
	{ " free _ZdlPv _ZdaPv ", "ptr/x", "" },
	{ " _ZdlPvm _ZdaPvm ", "ptr/x size/u", "" },
	{ " mmap mmap64 ", "addr/x length/u prot/e:prot flags/e:mmap fd/i32 offset/i", "x" },
	{ " munmap mlock munlock ", "addr/x length/u", "i32" },
	{ " mprotect ", "addr/x length/u prot/e:prot", "i32" },
	{ " madvise ", "addr/x length/u advice/e:madvise", "i32" },
	{ " sbrk ", "increment/i", "x" },

	{ " memcpy memmove mempcpy __memcpy_chk __memmove_chk ", "dest/x src/x n/u", "x" },
	{ " memset __memset_chk memchr memrchr ", "s/x c/i32 n/u", "x" },
	{ " memcmp bcmp ", "s1/x s2/x n/u", "i32" },
	{ " strlen ", "s/s", "u" },
	{ " strnlen ", "s/x n/u", "u" },
	{ " strcmp strcasecmp strcoll ", "s1/s s2/s", "i32" },
	{ " strncmp strncasecmp ", "s1/s s2/s n/u", "i32" },
	{ " strcpy strcat __strcpy_chk __strcat_chk ", "dest/x src/s", "s" },
	{ " stpcpy ", "dest/x src/s", "x" },
	{ " strncpy strncat ", "dest/x src/s n/u", "x" },
	{ " strdup getenv secure_getenv basename dirname ", "s/s", "s" },
	{ " strndup ", "s/s n/u", "s" },
	{ " strchr strrchr strchrnul ", "s/s c/c", "s" },
	{ " strstr strcasestr strpbrk strtok ", "s/s other/s", "s" },
	{ " strspn strcspn ", "s/s set/s", "u" },
	{ " strerror ", "errnum/i32", "s" },
	{ " atoi puts system unlink rmdir chdir remove unsetenv putenv ", "s/s", "i32" },
	{ " atol atoll ", "s/s", "i" },
	{ " atof ", "s/s", "f" },
	{ " strtol strtoll __isoc23_strtol __isoc23_strtoll ", "s/s end/x base/i32", "i" },
	{ " strtoul strtoull __isoc23_strtoul __isoc23_strtoull ", "s/s end/x base/i32", "u" },
	{ " strtod ", "s/s end/x", "f" },
	{ " toupper tolower ", "c/c", "c" },
	{ " setenv ", "name/s value/s overwrite/i32", "i32" },
	{ " setlocale ", "category/i32 locale/s", "s" },
	{ " qsort ", "base/x count/u size/u compare/p", "" },
	{ " bsearch ", "key/x base/x count/u size/u compare/p", "x" },
	{ " sqrt cbrt exp log log2 log10 sin cos tan atan floor ceil round ", "x/f", "f" },
	{ " pow fmod atan2 hypot ", "x/f y/f", "f" },

	{ " printf scanf __isoc99_scanf ", "format/s ...", "i32" },
	{ " __printf_chk ", "flag/i32 format/s ...", "i32" },
	{ " fprintf fscanf __isoc99_fscanf ", "stream/x format/s ...", "i32" },
	{ " __fprintf_chk ", "stream/x flag/i32 format/s ...", "i32" },
	{ " sprintf asprintf ", "buffer/x format/s ...", "i32" },
	{ " snprintf ", "buffer/x size/u format/s ...", "i32" },
	{ " sscanf __isoc99_sscanf ", "s/s format/s ...", "i32" },
	{ " dprintf ", "fd/i32 format/s ...", "i32" },
	{ " putchar ", "c/c", "i32" },
	{ " fputc putc ", "c/c stream/x", "i32" },
	{ " fputs ", "s/s stream/x", "i32" },
	{ " fgets ", "buffer/x size/i32 stream/x", "s" },
	{ " perror ", "s/s", "" },
	{ " fopen fopen64 popen ", "path/s mode/s", "x" },
	{ " fdopen ", "fd/i32 mode/s", "x" },
	{ " fclose pclose fflush feof ferror fileno fgetc getc closedir dlclose ", "stream/x",
	  "i32" },
	{ " fread fwrite ", "buffer/x size/u count/u stream/x", "u" },
	{ " fseek fseeko fseeko64 ", "stream/x offset/i whence/e:whence", "i32" },
	{ " ftell ftello ftello64 ", "stream/x", "i" },

	{ " open open64 __open_2 __open64_2 ", "path/s flags/e:open", "i32" },
	{ " openat openat64 ", "dirfd/e:dirfd path/s flags/e:open", "i32" },
	{ " creat creat64 mkdir chmod mkfifo ", "path/s mode/o32", "i32" },
	{ " close dup fsync fdatasync isatty ", "fd/i32", "i32" },
	{ " dup2 ", "old/i32 new/i32", "i32" },
	{ " pipe ", "fds/x", "i32" },
	{ " read __read_chk ", "fd/i32 buffer/x count/u", "i" },
	{ " write ", "fd/i32 *buffer/x count/u", "i" },
	{ " pread pread64 ", "fd/i32 buffer/x count/u offset/i", "i" },
	{ " pwrite pwrite64 ", "fd/i32 *buffer/x count/u offset/i", "i" },
	{ " readv writev ", "fd/i32 vectors/x count/i32", "i" },
	{ " lseek lseek64 ", "fd/i32 offset/i whence/e:whence", "i" },
	{ " ftruncate ftruncate64 ", "fd/i32 length/i", "i32" },
	{ " fcntl fcntl64 ", "fd/i32 command/e:fcntl ...", "i32" },
	{ " ioctl ", "fd/i32 request/x ...", "i32" },
	{ " access ", "path/s mode/e:access", "i32" },
	{ " stat stat64 lstat lstat64 ", "path/s status/x", "i32" },
	{ " fstat fstat64 ", "fd/i32 status/x", "i32" },
	{ " rename link symlink ", "from/s to/s", "i32" },
	{ " readlink ", "path/s buffer/x size/u", "i" },
	{ " realpath ", "path/s resolved/x", "s" },
	{ " getcwd ", "buffer/x size/u", "s" },
	{ " opendir ", "path/s", "x" },
	{ " dlopen ", "path/s flags/e:dlopen", "x" },
	{ " dlsym ", "handle/x name/s", "p" },

	{ " socket ", "domain/e:family type/e:socket protocol/i32", "i32" },
	{ " bind connect ", "fd/i32 address/x length/u32", "i32" },
	{ " accept ", "fd/i32 address/x length/x", "i32" },
	{ " listen ", "fd/i32 backlog/i32", "i32" },
	{ " send ", "fd/i32 *buffer/x count/u flags/e:message", "i" },
	{ " recv ", "fd/i32 buffer/x count/u flags/e:message", "i" },
	{ " getaddrinfo ", "node/s service/s hints/x found/x", "i32" },
	{ " poll ", "fds/x count/u timeout/i32", "i32" },
	{ " epoll_ctl ", "epoll/i32 operation/e:epoll fd/i32 event/x", "i32" },
	{ " epoll_wait ", "epoll/i32 events/x count/i32 timeout/i32", "i32" },

	{ " getpid getppid gettid fork vfork setsid rand getchar sched_yield getpagesize ", "",
	  "i32" },
	{ " getuid geteuid getgid getegid ", "", "u32" },
	{ " exit _exit _Exit ", "status/i32", "" },
	{ " execv execvp execve execl execlp ", "path/s ...", "i32" },
	{ " wait ", "status/x", "i32" },
	{ " waitpid ", "pid/i32 status/x options/e:wait", "i32" },
	{ " kill ", "pid/i32 signal/e:signal", "i32" },
	{ " raise ", "signal/e:signal", "i32" },
	{ " signal __sysv_signal ", "signal/e:signal handler/p", "p" },
	{ " sigaction ", "signal/e:signal action/x old/x", "i32" },
	{ " sigprocmask pthread_sigmask ", "how/e:sigmask set/x old/x", "i32" },
	{ " sleep alarm ", "seconds/u32", "u32" },
	{ " usleep ", "microseconds/u32", "i32" },
	{ " nanosleep ", "duration/x left/x", "i32" },
	{ " time ", "result/x", "i" },
	{ " clock_gettime ", "clock/e:clock result/x", "i32" },
	{ " sysconf ", "name/i32", "i" },
	{ " syscall ", "number/i ...", "i" },

	{ " pthread_create ", "thread/x attributes/x start/p argument/x", "i32" },
	{ " pthread_join ", "thread/x result/x", "i32" },
	{ " pthread_self ", "", "x" },
	{ " pthread_kill ", "thread/x signal/e:signal", "i32" },
	{ " pthread_once ", "control/x function/p", "i32" },
	{ " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy ",
	  "mutex/x", "i32" },
	{ " pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock ", "lock/x", "i32" },
	{ " pthread_cond_wait ", "condition/x mutex/x", "i32" },
	{ " pthread_cond_signal pthread_cond_broadcast ", "condition/x", "i32" },
	{ " sem_wait sem_trywait sem_post ", "semaphore/x", "i32" },
};

static const struct libc_function *find_function(const char *symbol)
{
	size_t length = strlen(symbol);

	for (size_t i = 0; i < COUNT_OF(functions) && length && !strchr(symbol, ' '); i++)
		for (const char *at = functions[i].names; (at = strstr(at + 1, symbol));)
			if (at[-1] == ' ' && at[length] == ' ')
				return &functions[i];
	return NULL;
}

bool libc_describes(const char *symbol)
{
	return find_function(symbol);
}

static void add_slot(slot_list *slots, const char *name, const char **text, struct type_pool *pool)
{
	struct value_format format;
	bool parsed = value_format_parse(text, pool, &format);

	vector_push(slots, (struct slot){ .name = name,
					  .type = parsed ? format.type : &unknown_value_type });
}

bool libc_prototype(const char *symbol, struct type_pool *pool, struct prototype *prototype)
{
	const struct libc_function *function = find_function(symbol);

	if (!function)
		return false;

	const char *text = function->arguments, *slash;

	for (; (slash = strchr(text, '/')); text += strspn(text, " ")) {
		const char *name = type_pool_text(pool, text, (size_t)(slash - text));

		text = slash + 1;
		add_slot(&prototype->arguments, name, &text, pool);
	}
	prototype->is_variadic = *text;
	text = function->result;
	if (*text)
		add_slot(&prototype->results, "", &text, pool);
	abi_place(CONVENTION_C, prototype);
	vector_for_each(slot, &prototype->arguments) {
		if (*slot->name != '*')
			continue;

		struct piece length = slot[1].place.pieces[0];

		length.offset = VALUE_WORD;
		place_add(&slot->place, length);
		slot->type = type_pool_add(pool, VALUE_STRING, 2 * VALUE_WORD, NULL);
		slot->name++;
	}
	return true;
}
