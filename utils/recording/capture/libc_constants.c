/* The names of the C library's flags and constants, with the values of its own headers. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "utils/recording/capture/libc.h"

#define SOCKET_TYPE_MASK 0xf

/* clang-format off */
#define IS(constant) { .name = #constant, .number = (uint64_t)(constant) }
#define UNDER(bits, constant) { .name = #constant, .number = (constant), .mask = (bits) }
#define SET(name, kind, ...) { name, kind, (const struct value_member[]){ __VA_ARGS__, { 0 } } }
/* clang-format on */

/* A flag comes before those whose bits it includes. */
static const struct {
	const char *name;
	enum value_kind kind;
	const struct value_member *members;
} sets[] = {
	SET("prot", VALUE_FLAGS, IS(PROT_NONE), IS(PROT_READ), IS(PROT_WRITE), IS(PROT_EXEC)),
	SET("mmap", VALUE_FLAGS, IS(MAP_SHARED_VALIDATE), IS(MAP_SHARED), IS(MAP_PRIVATE),
	    IS(MAP_FIXED), IS(MAP_ANONYMOUS), IS(MAP_GROWSDOWN), IS(MAP_LOCKED), IS(MAP_NORESERVE),
	    IS(MAP_POPULATE), IS(MAP_STACK), IS(MAP_HUGETLB), IS(MAP_FIXED_NOREPLACE)),
	SET("madvise", VALUE_ENUM, IS(MADV_NORMAL), IS(MADV_RANDOM), IS(MADV_SEQUENTIAL),
	    IS(MADV_WILLNEED), IS(MADV_DONTNEED), IS(MADV_FREE), IS(MADV_DONTFORK),
	    IS(MADV_HUGEPAGE), IS(MADV_NOHUGEPAGE), IS(MADV_DONTDUMP)),
	SET("open", VALUE_FLAGS, UNDER(O_ACCMODE, O_RDONLY), UNDER(O_ACCMODE, O_WRONLY),
	    UNDER(O_ACCMODE, O_RDWR), IS(O_CREAT), IS(O_EXCL), IS(O_NOCTTY), IS(O_TRUNC),
	    IS(O_APPEND), IS(O_NONBLOCK), IS(O_SYNC), IS(O_DSYNC), IS(O_DIRECT), IS(O_TMPFILE),
	    IS(O_DIRECTORY), IS(O_NOFOLLOW), IS(O_NOATIME), IS(O_CLOEXEC), IS(O_PATH)),
	SET("dirfd", VALUE_ENUM, IS(AT_FDCWD)),
	SET("whence", VALUE_ENUM, IS(SEEK_SET), IS(SEEK_CUR), IS(SEEK_END), IS(SEEK_DATA),
	    IS(SEEK_HOLE)),
	SET("access", VALUE_FLAGS, IS(F_OK), IS(R_OK), IS(W_OK), IS(X_OK)),
	SET("fcntl", VALUE_ENUM, IS(F_DUPFD), IS(F_GETFD), IS(F_SETFD), IS(F_GETFL), IS(F_SETFL),
	    IS(F_GETLK), IS(F_SETLK), IS(F_SETLKW), IS(F_DUPFD_CLOEXEC)),
	SET("dlopen", VALUE_FLAGS, IS(RTLD_LAZY), IS(RTLD_NOW), IS(RTLD_NOLOAD), IS(RTLD_DEEPBIND),
	    IS(RTLD_GLOBAL), IS(RTLD_NODELETE)),
	SET("family", VALUE_ENUM, IS(AF_UNSPEC), IS(AF_UNIX), IS(AF_INET), IS(AF_INET6),
	    IS(AF_NETLINK), IS(AF_PACKET)),
	SET("socket", VALUE_FLAGS, UNDER(SOCKET_TYPE_MASK, SOCK_STREAM),
	    UNDER(SOCKET_TYPE_MASK, SOCK_DGRAM), UNDER(SOCKET_TYPE_MASK, SOCK_RAW),
	    UNDER(SOCKET_TYPE_MASK, SOCK_SEQPACKET), IS(SOCK_NONBLOCK), IS(SOCK_CLOEXEC)),
	SET("message", VALUE_FLAGS, IS(MSG_OOB), IS(MSG_PEEK), IS(MSG_TRUNC), IS(MSG_DONTWAIT),
	    IS(MSG_WAITALL), IS(MSG_NOSIGNAL), IS(MSG_MORE)),
	SET("epoll", VALUE_ENUM, IS(EPOLL_CTL_ADD), IS(EPOLL_CTL_DEL), IS(EPOLL_CTL_MOD)),
	SET("wait", VALUE_FLAGS, IS(WNOHANG), IS(WUNTRACED), IS(WCONTINUED)),
	SET("signal", VALUE_ENUM, IS(SIGHUP), IS(SIGINT), IS(SIGQUIT), IS(SIGILL), IS(SIGTRAP),
	    IS(SIGABRT), IS(SIGBUS), IS(SIGFPE), IS(SIGKILL), IS(SIGUSR1), IS(SIGSEGV), IS(SIGUSR2),
	    IS(SIGPIPE), IS(SIGALRM), IS(SIGTERM), IS(SIGCHLD), IS(SIGCONT), IS(SIGSTOP),
	    IS(SIGTSTP), IS(SIGTTIN), IS(SIGTTOU), IS(SIGURG), IS(SIGXCPU), IS(SIGXFSZ),
	    IS(SIGVTALRM), IS(SIGPROF), IS(SIGWINCH), IS(SIGIO), IS(SIGPWR), IS(SIGSYS)),
	SET("sigmask", VALUE_ENUM, IS(SIG_BLOCK), IS(SIG_UNBLOCK), IS(SIG_SETMASK)),
	SET("clock", VALUE_ENUM, IS(CLOCK_REALTIME), IS(CLOCK_MONOTONIC),
	    IS(CLOCK_PROCESS_CPUTIME_ID), IS(CLOCK_THREAD_CPUTIME_ID), IS(CLOCK_MONOTONIC_RAW),
	    IS(CLOCK_REALTIME_COARSE), IS(CLOCK_MONOTONIC_COARSE), IS(CLOCK_BOOTTIME)),
};

const struct value_type *libc_constants(const char *name, struct type_pool *pool)
{
	for (size_t i = 0; i < COUNT_OF(sets); i++) {
		if (strcmp(sets[i].name, name) != 0)
			continue;

		struct value_type *type = type_pool_add(pool, sets[i].kind, sizeof(int), NULL);

		type->extent = sets[i].kind == VALUE_ENUM;
		type->members = sets[i].members;
		while (type->members[type->member_count].name)
			type->member_count++;
		return type;
	}
	return NULL;
}
