# Objects of three precompiled gems, made before the heap is compacted and sealed, and used after the fork.
%w[ffi json nokogiri sqlite3].each { require it }

module LibC
  extend FFI::Library
  ffi_lib FFI::Library::LIBC
  attach_function :qsort, [:pointer, :size_t, :size_t, callback(%i[pointer pointer], :int)], :void
end

DOCUMENT = Nokogiri::HTML5("<ul><li>one<li>two</ul>")
LAST_ITEM = DOCUMENT.css("li").last
COMPARE = FFI::Function.new(:int, %i[pointer pointer]) { |first, second| first.read_int <=> second.read_int }

SQLite3::Database.new("items.db") { it.execute_batch("create table items(n); insert into items values (1), (2)") }
DATABASE = SQLite3::Database.new("items.db", readonly: true)

run lambda { |_env|
  GC.start
  numbers = FFI::MemoryPointer.new(:int, 3).write_array_of_int([3, 1, 2])
  LibC.qsort(numbers, 3, 4, COMPARE)
  answers = [DOCUMENT.css("li").map(&:text), LAST_ITEM.text, DATABASE.execute("select count(*) from items"), numbers.read_array_of_int(3)]
  [200, {}, [JSON.generate(answers)]]
}
