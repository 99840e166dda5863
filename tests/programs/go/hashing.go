// Uses the cryptographic module, and says whether that has checked its own code.
package main

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/fips140"
	"crypto/sha256"
	"fmt"
)

func main() {
	key := sha256.Sum256([]byte("x"))
	block, _ := aes.NewCipher(key[:])
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	text, err := sealer.Open(nil, nil, sealer.Seal(nil, nil, []byte("text"), nil), nil)
	fmt.Printf("%v %x %s %v\n", fips140.Enabled(), key, text, err)
}
