/* What a Go function's name, spelled as gc spells it, says of the function. */
#include "utils/program/go/runtime.h"
#include "utils/program/internal.h"

/* Each stands for the packages below it too. */
static const char *const runtime_trees[] = { "runtime/internal", "runtime/race",
					     "internal/runtime" };

/* The packages whose code the runtime runs where no goroutine is, or no stack to spare. */
static const char *const runtime_packages[] = {
	"runtime",
	"runtime/asan",
	"runtime/cgo",
	"runtime/msan",
	"internal/abi",
	"internal/asan",
	"internal/bytealg",
	"internal/byteorder",
	"internal/chacha8rand",
	"internal/coverage/rtcov",
	"internal/cpu",
	"internal/goarch",
	"internal/godebugs",
	"internal/msan",
	"internal/profilerecord",
	"internal/race",
	"internal/strconv",
	"internal/stringslite",
	"internal/trace/tracev2",
};

/* gc escapes the dots in a path's last element, so that the next dot ends the path. */
void go_add_package(struct buffer *name, const char *path)
{
	const char *slash = strrchr(path, '/');

	for (const char *at = path; *at; at++) {
		if (*at == '.' && (!slash || at > slash))
			buffer_add_text(name, "%2e");
		else
			buffer_add_byte(name, *at);
	}
}

size_t go_package_length(const char *name)
{
	/* Type arguments and receivers may hold paths of their own. */
	const char *slash = memrchr(name, '/', strcspn(name, "[( "));
	const char *dot = strchr(slash ? slash : name, '.');

	return dot ? (size_t)(dot - name) : 0;
}

static bool is_runtime_package(const char *name, size_t length)
{
	if (!starts_with(name, "runtime") && !starts_with(name, "internal/"))
		return false;
	for (size_t i = 0; i < COUNT_OF(runtime_packages); i++)
		if (strlen(runtime_packages[i]) == length && starts_with(name, runtime_packages[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(runtime_trees); i++)
		if (starts_with(name, runtime_trees[i]) &&
		    strchr("./", name[strlen(runtime_trees[i])]))
			return true;
	return false;
}

/* purego's stand-in for runtime/cgo is Go that starts threads, and so runs before they have a g. */
static bool replaces_cgo(const char *name, size_t length)
{
	static const char package[] = "/internal/fakecgo";

	return length >= strlen(package) && starts_with(name + length - strlen(package), package);
}

/* Type functions, linker markers, method values and the initialisers of variables. */
static bool is_generated(const char *name, size_t package_length)
{
	const char *rest = name + package_length;

	return starts_with(name, "type:") || starts_with(name, "type..") ||
	       starts_with(name, "go:") || !strcmp(rest, ".init") ||
	       starts_with(rest, ".map.init.") || ends_with(rest, "-fm");
}

uint32_t go_name_flags(const char *name)
{
	size_t length = go_package_length(name);
	uint32_t flags = is_generated(name, length) ? CODE_GENERATED : 0;

	if (is_runtime_package(name, length) || replaces_cgo(name, length))
		flags |= CODE_RUNTIME;
	return flags;
}
