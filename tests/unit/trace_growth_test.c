/* A reader of version 1 passes over what later writers add, and does without what they lack. */
#include "tests/unit/check.h"
#include "utils/trace/read/block.h"

#define BYTES(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })

static void check_descriptions(void)
{
	struct byte_reader from =
		byte_reader_over(BYTES("\x63\x02.."	    /* an unknown kind */
				       "\x04\x06\x07hi\0.." /* a text with more fields */
				       "\x03\x03\x09g\0")); /* a location with fewer */
	struct description last = { 0 }, item;

	CHECK(description_take(&from, &last, &item) && item.kind == DESCRIBE_TEXT && item.id == 7);
	CHECK_TEXT(item.text, "hi");
	CHECK(description_take(&from, &last, &item) && item.id == 9 && !item.location.line);
	CHECK_TEXT(item.location.function, "g");
	CHECK_TEXT(item.location.file, "");
	CHECK(!description_take(&from, &last, &item) && !from.overrun);
}

static void check_records(void)
{
	const uint8_t marks[] = { 3, 5 };
	const uint16_t codes[] = { CODE_RESUME + 1, CODE_EVENT + EVENT_LOST };
	struct records records = {
		marks, marks + 2, codes, codes + 2, byte_reader_over(BYTES("\x02..\x03\x05..")),
		0,     0
	};
	const struct task_table tasks = { .store = &(struct store){ 0 } };
	struct task_event event = { 0 };
	struct bytes payload = { 0 };
	uint32_t code = records_take(&records, &payload);

	CHECK(!is_entry_code(code) && !decode_event(code, payload, &tasks, &event));
	CHECK(records_remain(&records));
	code = records_take(&records, &payload);
	CHECK(decode_event(code, payload, &tasks, &event) && event.lost.records == 5 &&
	      records.time == 3);
}

int main(void)
{
	check_descriptions();
	check_records();
	return 0;
}
