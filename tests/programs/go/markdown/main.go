// Renders generated documents with goldmark on four goroutines: markdown DOCUMENTS.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

const workers = 4

func document(n int) []byte {
	var text bytes.Buffer
	for part := 0; part < 3+n%5; part++ {
		fmt.Fprintf(&text, "## Part %d of %d\n\nSome *stressed*, **strong** and `coded` words,\n", part, n)
		fmt.Fprintf(&text, "[a link](/page/%d \"title\") &amp; ~~a slip~~.\n\n", n*part)
		for item := 0; item < (n+part)%4; item++ {
			fmt.Fprintf(&text, "- item %d\n  > quoted\n", item)
		}
		fmt.Fprintf(&text, "\n| a | b |\n|---|--:|\n| %d | %d |\n\n```go\nx := %d\n```\n\n", n, part, n)
	}
	return text.Bytes()
}

func render(first, count int, sums chan<- uint32) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	var page bytes.Buffer
	for n := first; n < count; n += workers {
		if err := markdown.Convert(document(n), &page); err != nil {
			panic(err)
		}
	}
	sums <- crc32.ChecksumIEEE(page.Bytes())
}

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	sums, all := make(chan uint32), uint32(0)
	for first := 0; first < workers; first++ {
		go render(first, count, sums)
	}
	for i := 0; i < workers; i++ {
		all ^= <-sums
	}
	fmt.Println(all)
}
