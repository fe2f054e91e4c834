# Each pinned gem of the standard library loads and does its basic job.
require_relative "../support/check"

def library(feature)
  test "#{feature} loads and works" do
    require feature
    yield
  end
end

library("base64") { assert_equal ["w6k=", "é".b], [Base64.strict_encode64("é"), Base64.urlsafe_decode64("w6k")] }
library("benchmark") { assert_match(/\(\s*\d+\.\d+\)/, Benchmark.measure { 1 }.to_s) }
library("cgi/escape") { assert_equal ["a+%26", "&lt;", "<"], [CGI.escape("a &"), CGI.escapeHTML("<"), CGI.unescapeHTML("&lt;")] }
library("date") { assert_equal "2024-03-01", (Date.parse("28 Feb 2024") + 2).iso8601 }
library("delegate") { assert_equal [2, true], SimpleDelegator.new([1, 2]).then { [it.size, it == [1, 2]] } }
library("digest") { assert_equal "900150983cd24fb0d6963f7d28e17f72", Digest::MD5.hexdigest("abc") }
library("English") { assert_equal [$$, "b"], [$PID, "ab".match(/a/) && $POSTMATCH] }
library("erb") { assert_equal "&lt;\n", ERB.new("<% if a -%>\n<%= ERB::Util.h a %>\n<% end -%>\n", trim_mode: "-").result_with_hash(a: "<") }
library("ipaddr") { assert_equal [true, "fe80::1"], [IPAddr.new("10.0.0.0/8").include?("10.1.2.3"), IPAddr.new("fe80:0::1").to_s] }
library("json") { assert_equal({ a: [1.5, nil] }, JSON.parse(JSON.pretty_generate(a: [1.5, nil]), symbolize_names: true)) }
library("open3") { assert_equal ["in", "", true], Open3.capture3("cat", stdin_data: "in").then { |out, err, status| [out, err, status.success?] } }
library("openssl") { assert_equal 32, OpenSSL::HMAC.digest("SHA256", "key", "text").bytesize }
library("ostruct") { assert_equal({ a: 1, b: 2 }, OpenStruct.new(a: 1).tap { it.b = 2 }.to_h) }
library("pathname") { assert_equal "../c", Pathname("/a/c").relative_path_from("/a/b").to_s }
library("pp") { assert_equal "[1,\n {a: 2}]\n", PP.pp([1, { a: 2 }], +"", 10) }
library("ruby2_keywords") { assert Module.private_method_defined?(:ruby2_keywords) }
library("securerandom") { assert_match(/\A\h{8}-\h{4}-4\h{3}-\h{4}-\h{12} \w{5}\z/, "#{SecureRandom.uuid} #{SecureRandom.alphanumeric(5)}") }
library("set") { assert_equal Set[2], Set[1, 2] & [2, 3] }
library("shellwords") { assert_equal [["a b", "c"], 'a\ b'], ["'a b' c".shellsplit, "a b".shellescape] }
library("singleton") { assert_raises(NoMethodError) { Class.new { include Singleton }.tap(&:instance).new } }
library("strscan") { assert_equal ["ab", 12], StringScanner.new("ab12").then { [it.scan(/\D+/), it.scan_integer] } }
library("time") { assert_equal "Thu, 29 Feb 2024 11:00:00 GMT", Time.parse("2024-02-29T12:00:00+01:00").httpdate }
library("timeout") { assert_raises(Timeout::Error) { Timeout.timeout(0.001) { sleep } } }
library("uri") { assert_equal "http://a.test/c?d=%C3%A9", URI.join("http://a.test/a/b", "../c?#{URI.encode_www_form(d: 'é')}").to_s }
library("weakref") { assert_equal 2, WeakRef.new(kept = [1, 2]).size, kept.inspect }
library("yaml") { assert_equal({ "a" => [1, :b] }, YAML.load({ "a" => [1, :b] }.to_yaml)) }

library "csv" do
  table = CSV.parse(%(name,n\n"a, ""b""",1\n), headers: true, converters: :numeric)
  assert_equal [{ "name" => 'a, "b"', "n" => 1 }], table.map(&:to_h)
  assert_equal %("a,b",\n), ["a,b", nil].to_csv
end

library "forwardable" do
  wrapper = Struct.new(:list) do
    extend Forwardable
    def_delegators :list, :first, :<<
  end
  assert_equal 1, wrapper.new([]).tap { it << 1 }.first
end

library "logger" do
  require "stringio"
  logger = Logger.new(output = StringIO.new, level: :info)
  logger.debug("hidden")
  logger.warn("shown")
  assert_match(/\AW, \[\S+ #\d+\]  WARN -- : shown\n\z/, output.string)
end

library "optparse" do
  parser = OptionParser.new { it.on("-n", "--number N", Integer).on("--[no-]loud") }
  assert_equal ["rest"], parser.parse(%w[--num=3 --no-loud rest], into: options = {})
  assert_equal({ number: 3, loud: false }, options)
end

library "resolv" do
  message = Resolv::DNS::Message.new(7)
  message.add_answer("a.test.", 60, Resolv::DNS::Resource::IN::A.new("127.0.0.1"))
  assert_equal "127.0.0.1", Resolv::DNS::Message.decode(message.encode).answer.dig(0, 2).address.to_s
end

library "tsort" do
  graph = { 1 => [2], 2 => [3], 3 => [] }
  assert_equal [3, 2, 1], TSort.tsort(graph.method(:each_key), ->(node, &block) { graph[node].each(&block) })
end

library "tempfile" do
  path = Tempfile.create { |file| file.tap { it.write("a") }.path }
  refute File.exist?(path)
  assert_equal "a", Tempfile.new.tap { it.write("a") }.tap(&:rewind).read
end

library "fileutils" do
  require "find"
  require "tmpdir"
  Dir.mktmpdir do |root|
    FileUtils.touch("#{FileUtils.mkdir_p("#{root}/a/b").first}/file")
    FileUtils.cp_r("#{root}/a", "#{root}/c")
    FileUtils.rm_rf("#{root}/a")
    assert_equal ["", "/c", "/c/b", "/c/b/file"], Find.find(root).map { it.delete_prefix(root) }
  end
end

library "open-uri" do
  require "net/http"
  require "zlib"
  TCPServer.open("127.0.0.1", 0) do |server|
    body = Zlib.gzip("hello")
    answering = Thread.new do
      2.times do
        client = server.accept
        client.gets("\r\n\r\n")
        client.write("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: #{body.bytesize}\r\n\r\n", body)
        client.close
      end
    end
    assert_equal "hello", Net::HTTP.start("127.0.0.1", server.addr[1], nil) { it.get("/").body }
    assert_equal "hello", URI("http://127.0.0.1:#{server.addr[1]}/").read(proxy: nil)
    answering.join
  end
end

test "minitest runs a test" do
  out, err, = run_ruby('require "minitest/autorun"; describe("a") { it("b") { _(1).must_equal 2 } }', env: { "MT_NO_PLUGINS" => "1" })
  assert_match "1 runs, 1 assertions, 1 failures", out + err
end

library "did_you_mean" do
  assert_match "Did you mean?  first", assert_raises(NoMethodError) { [].frist }.detailed_message
  assert_match "Did you mean?  Integer", assert_raises(NameError) { Intger }.detailed_message
  assert_match "Did you mean?  :name", assert_raises(KeyError) { { name: 1 }.fetch(:nme) }.detailed_message
end
