/* What the summaries of Go's library types need recorded. */
#include "utils/trace/values/go_records.h"

#include "utils/base/compiler.h"

#define MOST_BYTES 1024

/* No field here may lead back to its own struct. */
static const struct {
	const char *type, *field;
} followed[] = {
	{ "net/http.Request", "URL" },
	{ "os.File", "file" },
	{ "net.conn", "fd" },
	{ "net.TCPListener", "fd" },
	{ "context.timerCtx", "cancelCtx" },
	{ "net.UnixListener", "fd" },
};

bool go_type_may_be(const char *name, const char *wanted)
{
	name += *name == '.'; /* as gccgo starts a name that is not exported */

	size_t length = strlen(name), whole = strlen(wanted);

	if (!length || length > whole || strcmp(wanted + whole - length, name) != 0)
		return false;
	return length == whole || strchr("/.", wanted[whole - length - 1]);
}

bool go_summary_follows(const char *struct_name, const char *field)
{
	for (size_t i = 0; i < COUNT_OF(followed); i++)
		if (strcmp(field, followed[i].field) == 0 &&
		    go_type_may_be(struct_name, followed[i].type))
			return true;
	return false;
}

uint64_t go_summary_bytes(const struct value_type *type)
{
	struct value_member name;

	if (!(go_type_may_be(type->name, "testing.T") || go_type_may_be(type->name, "testing.B") ||
	      go_type_may_be(type->name, "testing.F")) ||
	    !value_type_find_field(type, "helperPCs", strlen("helperPCs"), &name) ||
	    !value_type_find_field(type, "name", strlen("name"), &name))
		return 0;
	return MIN(name.offset + name.type->size, MOST_BYTES);
}

bool go_type_is_context(const struct value_type *type)
{
	return type->kind == VALUE_INTERFACE && type->extent &&
	       go_type_may_be(type->name, "context.Context");
}

bool go_type_is_error(const struct value_type *type)
{
	return type->kind == VALUE_INTERFACE &&
	       strcmp(type->name + (*type->name == '.'), "error") == 0;
}

bool go_result_is_error(const struct value_type *type)
{
	return go_type_is_error(type->kind == VALUE_REFERENCE ? type->element : type);
}
