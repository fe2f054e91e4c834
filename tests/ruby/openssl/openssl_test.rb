require_relative "../support/check"
require "openssl"

def hex(bytes) = bytes.unpack1("H*")

def cipher(name, direction)
  cipher = OpenSSL::Cipher.new(name).send(direction)
  cipher.key = "k" * cipher.key_len
  cipher.iv = "i" * cipher.iv_len
  cipher
end

test "digests match FIPS 180, and a copy goes its own way" do
  digest = OpenSSL::Digest.new("sha1", "a")
  copy = digest.dup << "bc"
  assert_equal ["a9993e364706816aba3e25717850c26c9cd0d89d", OpenSSL::Digest.hexdigest("SHA1", "a")], [copy.hexdigest, digest.hexdigest]
  assert_equal ["SHA1", 20, 64], [digest.name, digest.digest_length, digest.block_length]
  assert_raises(OpenSSL::Digest::DigestError, /nonesuch/) { OpenSSL::Digest.new("nonesuch") }
end

test "HMAC matches RFC 4231, can be read midway, and takes an empty key" do
  hmac = OpenSSL::HMAC.new("Jefe", "SHA256") << "what do ya want "
  hmac.digest
  assert_equal "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843", (hmac << "for nothing?").hexdigest
  assert_equal OpenSSL::HMAC.digest("SHA256", "Jefe", ""), hmac.reset.digest
  assert_equal OpenSSL::HMAC.digest("SHA256", "\0", "a"), OpenSSL::HMAC.digest("SHA256", "", "a")
end

test "key derivation matches RFC 6070, 7914 and 5869" do
  assert_equal "ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957",
               hex(OpenSSL::KDF.pbkdf2_hmac("password", salt: "salt", iterations: 2, length: 20, hash: "sha1"))
  assert_equal "77d6576238657b20", hex(OpenSSL::KDF.scrypt("", salt: "", N: 16, r: 1, p: 1, length: 8))
  assert_equal "8da4e775a563c18f", hex(OpenSSL::KDF.hkdf("\x0b" * 22, salt: "", info: "", length: 8, hash: "sha256"))
end

test "ciphers decrypt what they encrypt" do
  %w[aes-256-ctr aes-128-cbc].product(["x", "y" * 16, "z" * 1000]) do |name, text|
    encrypter = cipher(name, :encrypt)
    decrypter = cipher(name, :decrypt)
    secret = encrypter.update(text) + encrypter.final
    refute secret == text
    assert_equal text, decrypter.update(secret) + decrypter.final
  end
end

test "GCM refuses a changed text, tag or associated data" do
  encrypter = cipher("aes-256-gcm", :encrypt)
  encrypter.auth_data = "header"
  parts = [encrypter.update("secret") + encrypter.final, encrypter.auth_tag, "header"]
  decrypt = lambda do |secret, tag, header|
    decrypter = cipher("aes-256-gcm", :decrypt)
    decrypter.auth_tag = tag
    decrypter.auth_data = header
    decrypter.update(secret) + decrypter.final
  end
  assert_equal "secret", decrypt.call(*parts)
  3.times do |index|
    changed = parts.dup.tap { |copy| copy[index] = copy[index].b.reverse }
    assert_raises(OpenSSL::Cipher::CipherError) { decrypt.call(*changed) }
  end
end

test "misuse of a cipher is refused" do
  unkeyed = OpenSSL::Cipher.new("aes-128-cbc").encrypt
  assert_raises(OpenSSL::Cipher::CipherError, "key not set") { unkeyed.update("a") }
  assert_raises(ArgumentError, "key must be 16 bytes") { unkeyed.key = "short" }
  assert_raises(ArgumentError, "iv must be 16 bytes") { unkeyed.iv = "short" }
  assert_raises(OpenSSL::Cipher::CipherError) { unkeyed.auth_data = "a" }
end

test "comparison and randomness" do
  assert_equal [true, false], [OpenSSL.fixed_length_secure_compare("ab", "ab"), OpenSSL.secure_compare("ab", "abc")]
  assert_raises(ArgumentError) { OpenSSL.fixed_length_secure_compare("a", "ab") }
  refute OpenSSL::Random.random_bytes(16) == OpenSSL::Random.random_bytes(16)
end

if defined?(Prong)
  test "what is missing says so" do
    [OpenSSL::PKCS7, OpenSSL::Provider].each do |klass|
      assert_raises(NotImplementedError, /#{klass} is not available/) { klass.new }
    end
  end
end
