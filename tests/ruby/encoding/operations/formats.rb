# What EncodingTranscript does with the libraries that parse, generate, escape and digest.
require "bigdecimal"
require "bigdecimal/util"
require "cgi/escape"
require "date"
require "digest"
require "digest/bubblebabble"
require "erb"
require "json"
require "openssl"
require "time"
require "yaml"

EncodingTranscript.library "json", {
  generate: ->(a) { JSON.generate([a], **pick({}, { ascii_only: true }, { script_safe: true })) },
  key: ->(a) { JSON.pretty_generate({ a.send(pick(:itself, :to_sym)) => 1 }) },
  to_json: ->(a) { [a.to_json, 1.to_json, nil.to_json, 1.5.to_json, [].to_json, {}.to_json, true.to_json] },
  symbol: ->(a) { JSON.generate([a.to_sym]) },
  custom: ->(a) { JSON.generate([Object.new.tap { it.define_singleton_method(:to_json) { |*| a } }]) },
  fragment: ->(a) { JSON.generate([JSON::Fragment.new(a)]) },
  indent: ->(a) { JSON::State.new(indent: a, array_nl: "\n").then { [it.indent, it.space, it.generate([1])] } },
  dump: ->(a, b) { JSON.dump([a], StringIO.new(b.clear)).string },
  parse: ->(a) { with_internal { JSON.parse(around('{"@": ["@", ""]}', a), **pick({}, { symbolize_names: true }, { freeze: true })) } },
  escapes: ->(a) { JSON.parse(around(pick('"\u00e9@"', '"\ud83d@"', '"\ude00@"', '"\ud83d\ude00@"', '"\ud83d\u0041@"'), a)) },
  refusal: ->(a) { JSON.parse(around("[x@]", a)) }
}

EncodingTranscript.library "psych", {
  dump: ->(a) { with_internal { YAML.dump({ "k" => a }) } },
  symbol: ->(a) { YAML.dump(a.to_sym) },
  round_trip: ->(a) { YAML.unsafe_load(YAML.dump([a])) },
  dump_to: ->(a, b) { YAML.dump([a], StringIO.new(b.clear)).string },
  load: ->(a) { with_internal { YAML.unsafe_load(around("k@: [v@, :s@, '']", a)) } },
  load_from: ->(a) { YAML.unsafe_load(StringIO.new(around("- v@", a))) },
  nodes: ->(a) { with_internal { YAML.parse(around("--- !t%C3%A9 &a v@", a)).root.then { [it.value, it.tag, it.anchor] } } },
  emit: lambda { |a|
    stream = YAML.parse_stream("--- a")
    stream.children[0].root.send(pick(:value=, :value=, :tag=, :anchor=), narrow(a))
    stream.to_yaml
  },
  message: ->(a) { YAML.load("[", filename: a) rescue [$!.class, $!.file, $!.problem, $!.context] }
}

EncodingTranscript.library "digest", {
  digests: ->(a) { pick(Digest::MD5, Digest::SHA1, Digest::SHA256, Digest::SHA512).then { [it.digest(a), it.hexdigest(a), it.base64digest(a)] } },
  instance: ->(a) { (Digest::SHA256.new << a).then { [it.to_s, it.inspect, it == it.hexdigest.b, it.hexdigest!, it.digest!, it.name] } },
  encode: ->(a) { [Digest.hexencode(a), Digest.bubblebabble(a), Digest::MD5.bubblebabble(a)] }
}

EncodingTranscript.library "openssl", {
  digest: ->(a) { OpenSSL::Digest.new("SHA256", a).then { [it.digest, it.hexdigest, it.base64digest, it.name] } },
  hmac: ->(a, b) { [OpenSSL::HMAC.digest("SHA1", a, b), OpenSSL::HMAC.hexdigest("SHA1", a, b), OpenSSL::HMAC.new(a, "SHA1").update(b).to_s] },
  cipher: lambda { |a, b|
    cipher = OpenSSL::Cipher.new("aes-128-gcm").encrypt
    cipher.key = "k" * 16
    cipher.iv = "i" * 12
    [cipher.update(a), cipher.update(a, b), cipher.final, cipher.auth_tag, cipher.name.encoding]
  },
  derive: ->(a, b) { OpenSSL::KDF.pbkdf2_hmac(a, salt: b, iterations: 1, length: 4, hash: "SHA1") },
  compare: ->(a) { [OpenSSL.secure_compare(a, a.b), OpenSSL.fixed_length_secure_compare(a, a.b), OpenSSL::Random.random_bytes(1).encoding] },
  number: ->(a) { OpenSSL::BN.new(a, 2).then { [it.to_s, it.to_s(16), it.to_s(2), it.to_s(0)] } },
  asn1: lambda { |a|
    der = pick(OpenSSL::ASN1::UTF8String, OpenSSL::ASN1::OctetString, OpenSSL::ASN1::IA5String, OpenSSL::ASN1::BitString).new(a).to_der
    [der, OpenSSL::ASN1.decode(der).value, OpenSSL::ASN1.decode(der.dup.force_encoding(a.encoding)).to_der]
  },
  identifier: -> { OpenSSL::ASN1.decode(OpenSSL::ASN1::ObjectId.new(pick("CN", "1.2.3")).to_der).then { [it.value, it.oid, it.sn, it.ln] } },
  name: ->(a) { OpenSSL::X509::Name.new([["CN", a]]).then { [it.to_s, it.to_utf8, it.to_a, it.to_der, it.inspect, it.to_s(OpenSSL::X509::Name::RFC2253)] } },
  extension: ->(a) { OpenSSL::X509::Extension.new("nsComment", OpenSSL::ASN1::IA5String.new(a).to_der).then { [it.oid, it.value, it.value_der, it.to_s] } },
  key: lambda { |a|
    key = OpenSSL::PKey.new_raw_private_key("ED25519", "k" * 32)
    [key.sign(nil, a), key.public_to_pem, key.public_to_der, key.raw_public_key, key.oid, key.to_text.encoding]
  },
  certificate: lambda {
    key = OpenSSL::PKey.new_raw_private_key("ED25519", "k" * 32)
    certificate = OpenSSL::X509::Certificate.new
    certificate.public_key = key
    certificate.not_before = certificate.not_after = Time.at(0)
    certificate.sign(key, nil).send(pick(:to_pem, :to_der, :to_text, :signature_algorithm)).encoding
  },
  config: ->(a) { OpenSSL::Config.parse(around("k = v@", narrow(a)).b.delete("\0\r\n\"\\").force_encoding(narrow(a).encoding)).then { [it.sections, it["default"], it.get_value("", "k")] } }
}

EncodingTranscript.library "escape", {
  erb: ->(a) { [ERB::Util.html_escape(a), ERB::Util.h(1), ERB::Util.url_encode(a)] },
  template: ->(a, b) { ERB.new(around("@<%= b %>", narrow(a))).result_with_hash(b:) },
  escape: ->(a) { CGI.send(pick(:escapeHTML, :escape, :escapeURIComponent), a) },
  unescape: ->(a) { CGI.send(pick(:unescape, :unescapeURIComponent), around(pick("@", "%C3%A9+@", "%E9@"), a), *pick([], [encoding])) },
  entities: ->(a) { CGI.unescapeHTML(around(pick("&amp;@", "&#233;@", "&#x65E5;@", "&#127;&#128;@", "&#255;&#256;@", "&#x10FFFF;&#x110000;@"), a)) }
}

EncodingTranscript.library "date", {
  strftime: ->(a) { pick(Date, DateTime).new(2024, 2, 3).strftime(around(pick("@", "%Y@%b", "%10A@%Z"), a)) },
  texts: -> { pick(Date, DateTime).new(2024, 2, 3).send(pick(:to_s, :inspect, :iso8601, :rfc2822, :rfc3339, :httpdate, :jisx0301, :ctime, :xmlschema, :strftime)) },
  names: -> { [Date::MONTHNAMES[1], Date::ABBR_DAYNAMES[1], DateTime.new(2024).zone, DateTime.new(2024).deconstruct_keys([:zone])] },
  parse: ->(a) { Date._parse(around(pick("2024-02-03 04:05 JST @", "@ 3 Feb 2024"), a)).sort },
  standards: lambda { |a|
    method, text = pick([:_iso8601, "2024-02-03T04:05:06Z"], [:_rfc3339, "2024-02-03T04:05:06+09:00"],
                        [:_httpdate, "Sat, 03 Feb 2024 04:05:06 GMT"], [:_rfc2822, "3 Feb 2024 04:05 EST"])
    Date.send(method, around("#{text}@", narrow(pick(a, a[0, 0])))).sort
  },
  strptime: ->(a, b) { Date._strptime(around("2024 Feb @", a), pick("%Y %b", around("%Y %b @", a), around("%Y %b x@", b)))&.sort },
  time: ->(a) { Time.utc(2024, 2, 3).strftime(around(pick("@", "%Y@%b", "%10A@%Z"), a)) },
  time_texts: -> { Time.utc(2024, 2, 3).send(pick(:to_s, :inspect, :iso8601, :rfc2822, :httpdate, :ctime, :zone)) },
  time_parse: ->(a) { Time.send(pick(:new, :parse), around("2024-02-03 04:05:06 +09:00@", pick(a, a[0, 0]))).to_i }
}

EncodingTranscript.library "bigdecimal", {
  parse: ->(a) { BigDecimal(around("1.5@", narrow(pick(a, a[0, 0])))).to_s },
  loose: ->(a) { around("1.5@", narrow(a)).to_d.to_s },
  texts: -> { BigDecimal(pick("1.5", "NaN", "0", "-Infinity")).then { [it.to_s, it.to_s("F"), it.inspect, it._dump, it.split, it.to_digits] } },
  format: ->(a) { BigDecimal("1234.5").to_s(around("2F@", narrow(a)[0, 0])) }
}
