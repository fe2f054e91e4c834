require_relative "../support/check"
require "cgi/escape"
require "erb/escape"

test "HTML escaping" do
  assert_equal "&lt;a b=&quot;&#39;&quot;&gt;é&amp;", CGI.escapeHTML(%(<a b="'">é&))
  assert_equal "&lt;1", ERB::Escape.html_escape(:"<1")
  assert_equal "&lt;".encode("UTF-16LE"), CGI.escapeHTML("<".encode("UTF-16LE"))
  assert_equal "é€'", CGI.unescapeHTML("&#233;&#x20AC;&apos;")
  ["&", "&#", "&#;", "&#x;", "&amp", "&#99999999999999999999;", "&#1a;"].each { assert_equal it, CGI.unescapeHTML(it) }
end

test "URL escaping" do
  assert_equal "a+%C3%A9%2B%2A~", CGI.escape("a é+*~")
  assert_equal "a%20%2A", CGI.escapeURIComponent("a *")
  assert_equal "a é%zz%4", CGI.unescape("a+%c3%A9%zz%4")
end

test "unescaping undoes escaping, and escaped HTML has no markup" do
  random = Random.new(5)
  200.times do
    text = random.bytes(random.rand(600))
    assert_equal text, CGI.unescape(CGI.escape(text)).b
    assert_equal text, CGI.unescapeURIComponent(CGI.escapeURIComponent(text)).b
    assert_equal text, CGI.unescapeHTML(CGI.escapeHTML(text))
    assert_equal 0, ERB::Escape.html_escape(text).count("<>\"'")
  end
end

test "HTML is escaped wherever a character falls among the blocks" do
  entities = { "'" => "&#39;", "&" => "&amp;", '"' => "&quot;", "<" => "&lt;", ">" => "&gt;" }
  random = Random.new(9)
  200.times do |length|
    text = Array.new(length % 70) { random.rand(1 + length / 8).zero? ? entities.keys.sample(random:) : random.bytes(1) }.join.b
    assert_equal text.gsub(/['&"<>]/n, entities), CGI.escapeHTML(text)
  end
end
