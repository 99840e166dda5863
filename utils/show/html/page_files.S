/* The page's own files, as C strings. The scripts run as one, in this order. */
	.section .rodata

	.globl page_markup, page_style, page_script
page_markup:
	.incbin "utils/show/html/page/page.html"
	.byte 0
page_style:
	.incbin "utils/show/html/page/page.css"
	.byte 0
page_script:
	.ascii "\"use strict\";\n"
	.incbin "utils/show/html/page/trace.js"
	.incbin "utils/show/html/page/words.js"
	.incbin "utils/show/html/page/address.js"
	.incbin "utils/show/html/page/widgets.js"
	.incbin "utils/show/html/page/sheet.js"
	.incbin "utils/show/html/page/search.js"
	.incbin "utils/show/html/page/request.js"
	.incbin "utils/show/html/page/lanes.js"
	.incbin "utils/show/html/page/timeline_drawing.js"
	.incbin "utils/show/html/page/timeline.js"
	.incbin "utils/show/html/page/flame.js"
	.incbin "utils/show/html/page/functions.js"
	.incbin "utils/show/html/page/summary.js"
	.incbin "utils/show/html/page/details_calls.js"
	.incbin "utils/show/html/page/details_functions.js"
	.incbin "utils/show/html/page/details.js"
	.incbin "utils/show/html/page/main.js"
	.byte 0

	.section .note.GNU-stack, "", %progbits
