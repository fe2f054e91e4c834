# The pinned precompiled gems, each in a process of its own.
require_relative "../support/gems"
require_relative "../support/postgres"

def assert_prints(expected, source, *arguments)
  assert_equal ["#{expected.inspect}\n", ""], run_ruby(nil, "-e", source, *arguments, env: { "GEM_PATH" => TEST_GEMS }).first(2)
end

test "sqlite3 has the gem's own SQLite, and calls back into Ruby" do
  assert_prints [[[1, "é", 2.5, "ÉÉ", "real"]], :refused], <<~'RUBY'
    require "sqlite3"
    database = SQLite3::Database.new(":memory:")
    database.create_function("twice", 1) { |call, text| call.result = text.upcase * 2 }
    rows = database.execute("select ?, ?, ?, twice('é'), typeof(unixepoch('subsec'))", [1, "\u00e9", 2.5])
    p [rows, begin; database.execute("select * from absent"); rescue SQLite3::SQLException; :refused; end]
  RUBY
end

test "pg queries a server, and decodes its rows" do
  assert_prints [[3, "a", [1, 2]]], <<~'RUBY', Postgres.shared.url
    require "pg"
    connection = PG.connect(ARGV[0])
    connection.type_map_for_results = PG::BasicTypeMapForResults.new(connection)
    p connection.exec_params("select $1::int + 1, 'a'::text, array[1, 2]", [2]).values
  RUBY
end

test "nokogiri parses, searches and edits a document across a collection" do
  assert_prints [%w[one two], "<li>one</li><li>two<b>!</b></li>"], <<~'RUBY'
    require "nokogiri"
    document = Nokogiri::HTML5("<ul><li>one<li>two</ul>")
    texts = document.css("ul > li").map(&:text)
    GC.start
    document.at_xpath("//li[2]") << "<b>!</b>"
    p [texts, document.at_css("ul").inner_html]
  RUBY
end

test "ffi calls C, and is called back" do
  assert_prints [5, [1, 2, 3]], <<~'RUBY'
    require "ffi"
    module LibC
      extend FFI::Library
      ffi_lib FFI::Library::LIBC
      attach_function :strlen, [:string], :size_t
      attach_function :qsort, [:pointer, :size_t, :size_t, callback(%i[pointer pointer], :int)], :void, blocking: true
    end
    numbers = FFI::MemoryPointer.new(:int, 3).write_array_of_int([3, 1, 2])
    LibC.qsort(numbers, 3, 4) { |first, second| first.read_int <=> second.read_int }
    p [LibC.strlen("hello"), numbers.read_array_of_int(3)]
  RUBY
end
