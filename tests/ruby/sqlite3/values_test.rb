require_relative "../support/sqlite"

DB = memory_database

def round_trip(value) = DB.execute("select ?1, typeof(?1)", [value]).first

test "every type comes back as it was bound" do
  integers = [0, -1, 2**31, 2**62 - 1, 2**62, -2**62 - 1, 2**63 - 1, -2**63]
  { "integer" => integers, "real" => [0.0, -1.5, 1e-300, Float::INFINITY], "null" => [nil],
    "text" => ["", "a\0b", "größe", "x" * 100_000], "blob" => ["".b, "\0\xFF".b] }.each do |type, values|
    values.each { |value| assert [value, type].eql?(round_trip(value)), "#{type} #{value.inspect[0, 40]}" }
  end
  assert_equal [[2.0**63, "real"], [-2.0**64, "real"], [nil, "null"]], [2**63, -2**64, Float::NAN].map { round_trip(it) }
  assert_equal ["é".b, "blob"], round_trip(SQLite3::Blob.new("é"))
  [:symbol, true, Time.at(0), 1r].each { |value| assert_raises(RuntimeError, "can't prepare #{value.class}") { round_trip(value) } }
end

test "rows are frozen, text is UTF-8 and blobs are binary" do
  row = DB.execute("select 'a', x'61'").first
  assert [row, *row].all?(&:frozen?)
  assert_equal [Encoding::UTF_8, Encoding::BINARY], row.map(&:encoding)
end

test "text in another encoding is stored as UTF-8, and read in the default internal one where it can be" do
  %w[ISO-8859-1 UTF-16LE EUC-JP].each { |name| assert_equal ["é", "text"], round_trip("é".encode(name)) }
  verbose, $VERBOSE = $VERBOSE, nil
  Encoding.default_internal = "ISO-8859-1"
  assert_equal ["é".encode("ISO-8859-1"), "日", "é".b], DB.execute("select ?, ?, ?", ["é", "日", "é".b]).first
ensure
  Encoding.default_internal = nil
  $VERBOSE = verbose
end

test "a database opened by a UTF-16 name holds UTF-16" do
  database = SQLite3::Database.new(":memory:".encode("UTF-16LE"))
  database.execute_batch("create table t(s); insert into t values ('größe')")
  assert_equal [Encoding::UTF_16LE, [["größe"]]], [database.encoding, database.execute("select s from t")]
end

test "parameters are bound by position and by name, and stay bound until cleared" do
  DB.prepare("select :a, :b, ?") do |statement|
    assert_equal [3, %w[a b]], [statement.bind_parameter_count, statement.named_params]
    statement.bind_params(a: 1, ":b" => 2, 3 => "c")
    assert_equal [[[1, 2, "c"]]] * 2, Array.new(2) { statement.execute!.to_a }
    assert_equal [[nil, nil, nil]], statement.reset!.clear_bindings!.to_a
    assert_raises(SQLite3::Exception, "no such bind parameter") { statement.bind_param("absent", 1) }
    assert_raises(SQLite3::RangeException) { statement.reset!.bind_param(4, 1) }
  end
end

test "a statement describes itself" do
  DB.execute("create table described(id INTEGER, größe VarChar(3))")
  DB.prepare("select *, ? from described order by 2; -- rest") do |statement|
    statement.execute!("it's")
    assert_equal [%w[id größe ?], ["integer", "varchar(3)", nil], " -- rest"], [statement.columns, statement.types, statement.remainder]
    assert_equal ["select *, 'it''s' from described order by 2;", "main"], [statement.expanded_sql, statement.database_name(0)]
    assert_equal [1, 1], [statement.stat(:runs), statement.stat[:runs]]
    assert_raises(ArgumentError, "unknown key: absent") { statement.stat(:absent) }
  end
  assert DB.prepare(" -- nothing").closed?
end

test "errors have the gem's classes, codes and positions" do
  error = assert_raises(SQLite3::SQLException) { DB.execute("select absent") }
  assert_equal ["no such column: absent:\nselect absent\n       ^", 1, 7], [error.message, error.code, error.sql_offset]
  database = memory_database
  database.execute_batch("create table t(n unique); insert into t values (1)")
  codes = [false, true].map do |extended|
    database.extended_result_codes = extended
    assert_raises(SQLite3::ConstraintException, "UNIQUE constraint failed: t.n") { database.execute("insert into t values (1)") }.code
  end
  assert_equal [19, 2067], codes
  assert_raises(SQLite3::CantOpenException) { SQLite3::Database.new("/dev/null/absent.db") }
  assert_raises(ArgumentError) { SQLite3::Database.new("a\0b") }
  assert_raises(SQLite3::SQLException, /no such column/) { memory_database(strict: true).execute('select "quoted"') }
end

test "a transaction commits or rolls back, and a batch gives its rows as text" do
  database = memory_database
  database.execute("create table t(n)")
  database.transaction { database.execute("insert into t values (1), (2.5)") }
  assert_equal [2, 2, false], [database.changes, database.last_insert_row_id, database.transaction_active?]
  assert_raises(IOError) { database.transaction { database.execute("delete from t") && raise(IOError) } }
  assert_equal [["1"], ["2.5"], [nil]], database.execute_batch2("select n from t; select null")
  database.results_as_hash = true
  assert_equal [[{ "a" => "1" }], [{ "a" => 1 }]], [database.execute_batch2("select 1 a"), database.execute("select 1 a")]
end

test "a backup and an image each copy a database" do
  source, target = Array.new(2) { memory_database }
  source.execute_batch("create table t(n); insert into t values (zeroblob(20000))")
  backup = SQLite3::Backup.new(target, "main", source, "main")
  assert_equal [0, 1, 101], [backup.step(1), backup.pagecount - backup.remaining, backup.step(-1)]
  backup.finish
  assert_raises(SQLite3::Exception, "cannot use a closed backup") { backup.step(1) }
  assert_raises(SQLite3::SQLException, /unknown database/) { SQLite3::Backup.new(target, "absent", source, "main") }
  assert_equal [[20_000]], target.execute("select length(n) from t")
  assert source.serialize.start_with?("SQLite format 3")
  next unless source.respond_to?(:deserialize)

  copy = memory_database.deserialize(source.serialize)
  copy.prepare("select length(n) from t") do |statement|
    assert_equal [20_000], statement.step
    assert_raises(SQLite3::BusyException) { copy.deserialize(source.serialize) }
  end
end
