require_relative "support"
$LOAD_PATH.concat(Dir["#{ENV.fetch("PRONG_TEST_GEMS")}/gems/{jwt,base64}-*/lib"])
require "jwt"

ASN1 = OpenSSL::ASN1
RSA = OpenSSL::PKey::RSA.new(2048)
CURVES = { "ES256" => "prime256v1", "ES384" => "secp384r1", "ES512" => "secp521r1", "ES256K" => "secp256k1" }.freeze

test "Ed25519 gives the signature of RFC 8032's first test" do
  key = OpenSSL::PKey.new_raw_private_key("ED25519", ["9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60"].pack("H*"))
  assert_equal "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a", key.raw_public_key.unpack1("H*")
  assert_match(/\Ae5564300c360ac72/, key.sign(nil, "").unpack1("H*"))
  assert_equal [true, false], ["", "x"].map { OpenSSL::PKey.read(key.public_to_pem).verify(nil, key.sign(nil, ""), it) }
end

test "every JWT algorithm verifies through a JWK, and refuses another payload" do
  keys = %w[RS256 RS384 RS512 PS256 PS384 PS512].to_h { [it, RSA] }.merge(CURVES.transform_values { OpenSSL::PKey::EC.generate(it) })
  keys.each do |algorithm, key|
    jwk = JWT::JWK.new(key)
    token = JWT.encode({ "user" => 1 }, JWT::JWK.new(jwk.export(include_private: true)).signing_key, algorithm, kid: jwk.kid)
    options = { algorithm:, jwks: { keys: [jwk.export] } }
    assert_equal({ "user" => 1 }, JWT.decode(token, nil, true, options)[0])
    forged = token.sub(/\..*\./, ".#{JWT::Base64.url_encode('{"user":2}')}.")
    assert_raises(JWT::VerificationError) { JWT.decode(forged, nil, true, options) }
  end
end

test "keys survive each format, and an encrypted one needs its password" do
  [RSA, TLS.key].each do |key|
    [key.to_pem, key.to_der, key.private_to_pem, key.private_to_der].each { assert_equal key.to_der, key.class.new(it).to_der }
    [key.public_to_pem, key.public_to_der].each { refute OpenSSL::PKey.read(it).private? }
    [key.export("aes-128-cbc", "secret"), key.private_to_pem("aes-128-cbc", "secret")].each do |locked|
      assert_equal [key.to_der] * 2, [OpenSSL::PKey.read(locked, "secret"), OpenSSL::PKey.read(locked) { "secret" }].map(&:to_der)
      assert_raises(OpenSSL::PKey::PKeyError) { OpenSSL::PKey.read(locked, "wrong") }
    end
  end
  assert_raises(OpenSSL::PKey::PKeyError, /incorrect pkey type/) { OpenSSL::PKey::EC.new(RSA.to_pem) }
  assert_equal [], OpenSSL.errors
end

test "RSA encrypts, and two curves' keys agree on a secret" do
  assert_equal "text", RSA.decrypt(RSA.public_key.encrypt("text", rsa_padding_mode: "oaep"), rsa_padding_mode: "oaep")
  assert_equal RSA.n, RSA.p * RSA.q
  ours, theirs = Array.new(2) { TLS.key }
  assert_equal ours.derive(theirs), theirs.dh_compute_key(ours.public_key)
  assert_equal ours.public_key, ours.group.generator.mul(ours.private_key)
end

test "generating a key can be timed out" do
  assert_raises(Timeout::Error) { Timeout.timeout(0.02) { OpenSSL::PKey::DH.new(4096) } }
end

test "a revocation list makes a store refuse a certificate" do
  entry = OpenSSL::X509::Revoked.new
  entry.serial = TLS::SERVER[0].serial
  list = OpenSSL::X509::CRL.new
  list.issuer = TLS::AUTHORITY[0].subject
  list.last_update = entry.time = Time.now - 60
  list.add_revoked(entry)
  store = OpenSSL::X509::Store.new.add_cert(TLS::AUTHORITY[0])
  assert store.verify(TLS::SERVER[0])
  store.add_crl(OpenSSL::X509::CRL.new(list.sign(TLS::AUTHORITY[1], "SHA256").to_pem)).flags = OpenSSL::X509::V_FLAG_CRL_CHECK
  assert_equal [false, "certificate revoked"], [store.verify(TLS::SERVER[0]), store.error_string]
end

test "an extension can refer to a section of a configuration" do
  factory = OpenSSL::X509::ExtensionFactory.new
  factory.config = OpenSSL::Config.parse("[names]\nDNS.1 = a.test\nDNS.2 = b.test\n")
  assert_equal "DNS:a.test, DNS:b.test", factory.create_extension("subjectAltName", "@names").value
  assert_raises(OpenSSL::ConfigError, /line 2/) { OpenSSL::Config.parse("a = 1\n[broken\n") }
end

test "a PKCS #12 archive gives its identity back for the password" do
  der = OpenSSL::PKCS12.create("secret", "server", TLS::SERVER[1], TLS::SERVER[0], [TLS::AUTHORITY[0]]).to_der
  archive = OpenSSL::PKCS12.new(der, "secret")
  assert_equal [TLS::SERVER[0], TLS::SERVER[1].to_der, [TLS::AUTHORITY[0]]], [archive.certificate, archive.key.to_der, archive.ca_certs]
  assert_raises(OpenSSL::PKCS12::PKCS12Error, /mac verify failure/) { OpenSSL::PKCS12.new(der, "wrong") }
end

test "numbers survive each of their forms" do
  random = Random.new(1)
  [0, 127, 128, -128, -129, *Array.new(50) { random.rand(-(2**it)..2**it) * 255 }].each do |integer|
    number = integer.to_bn
    assert_equal [integer] * 3, [0, 10, 16].map { OpenSSL::BN.new(number.to_s(it), it).to_i }
    assert_equal integer, ASN1.decode(ASN1::Integer(integer).to_der).value.to_i
    assert_equal integer.pow(5, 1009), number.mod_exp(5, 1009).to_i
  end
end

test "a damaged certificate is decoded or refused, and nothing else" do
  der = TLS::SERVER[0].to_der
  assert_equal der, ASN1.decode(der).to_der
  random = Random.new(1)
  400.times do |round|
    damaged = round % 8 == 0 ? der[0, random.rand(der.size)] : der.dup
    damaged.setbyte(random.rand(damaged.size), random.rand(256)) unless damaged.empty?
    assert ASN1::ASN1Data === ASN1.decode(damaged)
  rescue OpenSSL::OpenSSLError
    next
  end
  assert_raises(ASN1::ASN1Error) { ASN1.decode("\x30\x80".b * 100_000) } if defined?(Prong)
end
