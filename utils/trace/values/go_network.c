/* Sums up requests, responses, URLs, addresses and connections. */
#include <arpa/inet.h>
#include <inttypes.h>

#include "utils/trace/values/go_library.h"
#include "utils/trace/values/go_records.h"
#include "utils/trace/values/path.h"

/* A text put together from fields. It ends with the first one that was cut. */
struct joined {
	struct buffer bytes;
	bool is_cut;
};

/* An empty field adds nothing, not even `before` and `after`. */
static bool join(struct joined *joined, const char *before, struct value value, const char *field,
		 const char *after)
{
	struct value_text text;

	if (!go_text_field(value, field, &text))
		return false;
	if (joined->is_cut || (!text.bytes.size && !text.is_cut))
		return true;
	buffer_add_text(&joined->bytes, before);
	buffer_add(&joined->bytes, text.bytes.data, text.bytes.size);
	joined->is_cut = text.is_cut;
	buffer_add_text(&joined->bytes, text.is_cut ? "" : after);
	return true;
}

static struct value_text text_of(struct joined *joined)
{
	return (struct value_text){ { (uint8_t *)buffer_text(&joined->bytes), joined->bytes.size },
				    joined->is_cut,
				    0 };
}

/* A client chooses these bytes, so whatever could pass for more of the line is quoted. */
static void add_word(struct formatter *formatter, struct value_text text)
{
	struct value_text shown = formatter_cut_message(formatter, text);
	bool is_plain = shown.bytes.size;

	for (size_t i = 0; i < shown.bytes.size; i++)
		is_plain &= shown.bytes.data[i] > ' ' && shown.bytes.data[i] < 0x7f &&
			    !strchr("\"\\(){}", shown.bytes.data[i]);
	if (!is_plain) {
		formatter_add_message(formatter, text);
		return;
	}
	buffer_add(formatter->text, shown.bytes.data, shown.bytes.size);
	formatter_add(formatter, shown.is_cut ? "..." : "");
}

/* As it was sent. The field is decoded, so what would read as another part is encoded again. */
static bool join_path(struct joined *joined, struct value url)
{
	struct value_text raw;
	struct joined path = { .is_cut = joined->is_cut };

	if (go_text_field(url, "RawPath", &raw) && raw.bytes.size)
		return join(joined, "", url, "RawPath", "");
	if (!join(&path, "", url, "Path", ""))
		return false;
	for (size_t i = 0; i < path.bytes.size; i++)
		if (path.bytes.bytes[i] && strchr("?#%", path.bytes.bytes[i]))
			buffer_printf(&joined->bytes, "%%%02X", path.bytes.bytes[i]);
		else
			buffer_add_byte(&joined->bytes, path.bytes.bytes[i]);
	joined->is_cut = path.is_cut;
	buffer_free(&path.bytes);
	return true;
}

static bool is_set(struct value url, const char *field)
{
	int64_t flag;

	return go_integer_field(url, field, &flag) && flag;
}

/* Without the user and the password. */
static bool join_url(struct joined *joined, struct value url)
{
	if (!join(joined, "", url, "Scheme", ":"))
		return false;

	size_t scheme = joined->bytes.size;

	if (!join(joined, "", url, "Opaque", "") || !join(joined, "//", url, "Host", ""))
		return false;
	if (scheme && joined->bytes.size == scheme && !joined->is_cut && !is_set(url, "OmitHost"))
		buffer_add_text(&joined->bytes, "//");
	if (!join_path(joined, url))
		return false;

	size_t before_query = joined->bytes.size;

	if (!join(joined, "?", url, "RawQuery", ""))
		return false;
	if (joined->bytes.size == before_query && !joined->is_cut && is_set(url, "ForceQuery"))
		buffer_add_byte(&joined->bytes, '?');
	return join(joined, "#", url, "Fragment", "");
}

bool summarise_url(struct formatter *formatter, struct value url)
{
	struct joined joined = { 0 };
	bool is_whole = join_url(&joined, url);

	formatter_add(formatter, "url(");
	formatter_add_message(formatter, text_of(&joined));
	formatter_add(formatter, ")");
	buffer_free(&joined.bytes);
	return is_whole;
}

/* Where the URL was not recorded, a server's request still has what the client asked for. */
bool summarise_request(struct formatter *formatter, struct value request)
{
	struct joined target = { 0 };
	struct value_text method;
	struct value url;

	if (!go_text_field(request, "Method", &method))
		return false;

	bool is_whole = go_field(request, "URL", &url)
				? join_url(&target, url)
				: join(&target, "", request, "RequestURI", "") && target.bytes.size;

	if (method.bytes.size || method.is_cut)
		add_word(formatter, method);
	else
		formatter_add(formatter, "GET"); /* as package http has it */
	formatter_add(formatter, " ");
	add_word(formatter, text_of(&target));
	buffer_free(&target.bytes);
	return is_whole;
}

bool summarise_response(struct formatter *formatter, struct value response)
{
	int64_t status, length;

	if (!go_integer_field(response, "StatusCode", &status) ||
	    !go_integer_field(response, "ContentLength", &length))
		return false;
	buffer_printf(formatter->text, "http.Response(%" PRId64, status);
	if (length > 0)
		buffer_printf(formatter->text, ", %" PRId64 " bytes", length);
	formatter_add(formatter, ")");
	return true;
}

static bool spell_ip(struct value_text ip, char text[static INET6_ADDRSTRLEN])
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };
	size_t skipped = ip.bytes.size == 16 && !memcmp(ip.bytes.data, mapped, sizeof(mapped))
				 ? sizeof(mapped)
				 : 0;

	*text = 0;
	if (ip.is_cut || (ip.bytes.size != 4 && ip.bytes.size != 16))
		return !ip.is_cut && !ip.bytes.size;
	return inet_ntop(ip.bytes.size - skipped == 4 ? AF_INET : AF_INET6, ip.bytes.data + skipped,
			 text, INET6_ADDRSTRLEN);
}

bool summarise_ip(struct formatter *formatter, struct value ip)
{
	char host[INET6_ADDRSTRLEN];
	struct value_text bytes;

	if (!value_text(ip, &bytes) || !spell_ip(bytes, host) || !*host)
		return false;
	formatter_add(formatter, host);
	return true;
}

bool go_address_text(struct value address, struct buffer *text)
{
	char host[INET6_ADDRSTRLEN];
	struct value_text ip, name;
	int64_t port;

	if (!value_dereference(&address))
		return false;
	if (go_type_may_be(address.type->name, "net.UnixAddr")) {
		if (!go_text_field(address, "Name", &name) || name.is_cut)
			return false;
		buffer_add(text, name.bytes.data, name.bytes.size);
		return true;
	}
	if (!(go_type_may_be(address.type->name, "net.TCPAddr") ||
	      go_type_may_be(address.type->name, "net.UDPAddr")) ||
	    !go_text_field(address, "IP", &ip) || !spell_ip(ip, host) ||
	    !go_integer_field(address, "Port", &port) || !go_text_field(address, "Zone", &name) ||
	    name.is_cut)
		return false;
	buffer_printf(text, "%s%s%s", strchr(host, ':') ? "[" : "", host,
		      name.bytes.size ? "%" : "");
	buffer_add(text, name.bytes.data, name.bytes.size);
	buffer_printf(text, "%s:%" PRId64, strchr(host, ':') ? "]" : "", port);
	return true;
}

bool summarise_address(struct formatter *formatter, struct value address)
{
	struct joined joined = { 0 };
	bool is_whole = go_address_text(address, &joined.bytes);

	add_word(formatter, text_of(&joined));
	buffer_free(&joined.bytes);
	return is_whole;
}

/* A connection, a listener, or the descriptor that either holds. */
bool summarise_socket(struct formatter *formatter, struct value socket)
{
	struct value descriptor, local, remote;
	struct value_text network;

	if (!go_field(socket, "fd", &descriptor))
		descriptor = socket;
	if (!go_text_field(descriptor, "net", &network) ||
	    !value_field(descriptor, "laddr", &local) || !value_field(descriptor, "raddr", &remote))
		return false;
	add_word(formatter, network);
	formatter_add(formatter, "(");
	if (!summarise_address(formatter, local))
		return false;
	if (!value_is_nil(remote)) {
		formatter_add(formatter, "->");
		if (!summarise_address(formatter, remote))
			return false;
	}
	formatter_add(formatter, ")");
	return true;
}
