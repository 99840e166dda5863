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
	.incbin "utils/show/html/page/common.js"
	.incbin "utils/show/html/page/timeline.js"
	.incbin "utils/show/html/page/flame.js"
	.incbin "utils/show/html/page/tables.js"
	.incbin "utils/show/html/page/main.js"
	.byte 0

	.section .note.GNU-stack, "", %progbits
