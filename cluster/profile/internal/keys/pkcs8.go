package keys

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/youmark/pkcs8"
)

var (
	oidPBES2        = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 5, 13}
	oidSHA1With3DES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}

	errKeyCipher = errors.New("the private key's cipher is not supported: convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc")
)

func decryptPKCS8(der []byte, password string) (crypto.PrivateKey, error) {
	var info struct {
		Scheme     pkix.AlgorithmIdentifier
		Ciphertext []byte
	}
	if _, err := asn1.Unmarshal(der, &info); err != nil {
		return nil, errKeyDamaged
	}
	switch {
	case password == "":
		return nil, ErrKeyPassword
	case info.Scheme.Algorithm.Equal(oidPBES2):
		return decryptPBES2(der, password)
	case info.Scheme.Algorithm.Equal(oidSHA1With3DES):
		return decrypt3DES(info.Scheme.Parameters.FullBytes, info.Ciphertext, password)
	}
	return nil, errKeyCipher
}

func decryptPBES2(der []byte, password string) (key crypto.PrivateKey, err error) {
	defer func() {
		if recover() != nil { // the library panics on a partial cipher block
			key, err = nil, errKeyDamaged
		}
	}()
	key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
	switch {
	case err == nil:
		return key, nil
	case strings.Contains(err.Error(), "unsupported"):
		return nil, errKeyCipher
	}
	return nil, ErrKeyPassword
}

// decrypt3DES opens PBE-SHA1-3DES. No Go library exports it, yet it is what
// Kafka users are told to choose, because Java 17 reads no PBES2 key from PEM.
func decrypt3DES(parameters, ciphertext []byte, password string) (crypto.PrivateKey, error) {
	const mostRounds = 10_000_000
	var p struct {
		Salt   []byte
		Rounds int
	}
	_, err := asn1.Unmarshal(parameters, &p)
	if err != nil || p.Rounds > mostRounds || len(ciphertext) == 0 || len(ciphertext)%des.BlockSize != 0 {
		return nil, errKeyDamaged
	}
	const forKey, forIV = 1, 2
	block, err := des.NewTripleDESCipher(derive(forKey, password, p.Salt, p.Rounds, 24))
	if err != nil {
		return nil, err
	}
	plain := make([]byte, len(ciphertext))
	cipher.NewCBCDecrypter(block, derive(forIV, password, p.Salt, p.Rounds, des.BlockSize)).CryptBlocks(plain, ciphertext)
	key, err := parseKey(plain[:max(0, len(plain)-int(plain[len(plain)-1]))])
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

// derive is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func derive(purpose byte, password string, salt []byte, rounds, size int) []byte {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := slices.Concat(fillBlocks(salt), fillBlocks(wide))
	var output []byte
	for len(output) < size {
		sum := sha1.Sum(slices.Concat(fillBlocks([]byte{purpose}), input))
		for range rounds - 1 {
			sum = sha1.Sum(sum[:])
		}
		output = append(output, sum[:]...)

		step := new(big.Int).SetBytes(fillBlocks(sum[:]))
		step.Add(step, big.NewInt(1))
		for block := range slices.Chunk(input, sha1.BlockSize) {
			total := new(big.Int).Add(new(big.Int).SetBytes(block), step)
			copy(block, total.FillBytes(make([]byte, sha1.BlockSize+1))[1:])
		}
	}
	return output[:size]
}

// fillBlocks repeats a pattern up to the next whole SHA-1 block.
func fillBlocks(pattern []byte) []byte {
	blocks := (len(pattern) + sha1.BlockSize - 1) / sha1.BlockSize
	return bytes.Repeat(pattern, sha1.BlockSize)[:blocks*sha1.BlockSize]
}
