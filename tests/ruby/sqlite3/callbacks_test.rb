require_relative "../support/sqlite"

Comparator = Struct.new(:block) do
  def compare(left, right) = block.call(left, right)
end

def database_with_rows
  memory_database.tap { it.execute_batch("create table t(g, s); insert into t values (1, 'b'), (1, 'a'), (2, 'c')") }
end

# Each makes a query call the block.
HOOKS = {
  function: ->(database, &block) { database.define_function("f") { |_| block.call } && "select f(s) from t" },
  step: ->(database, &block) { database.create_aggregate("f", 1, proc { |*| block.call }, proc { |*| }) && "select f(s) from t" },
  finalize: ->(database, &block) { database.create_aggregate("f", 1, proc { |*| }, proc { |*| block.call }) && "select f(s) from t" },
  collation: ->(database, &block) { database.collation("c", Comparator.new(block)) && "select s from t order by s collate c" },
  trace: ->(database, &block) { database.trace { block.call } && "select s from t" },
  authorizer: ->(database, &block) { database.authorizer { block.call } && "select s from t" }
}.freeze

test "functions take and return every type" do
  database = memory_database
  database.define_function("same") { |value| value }
  [1, 2**62 - 1, 1.5, nil, "a\0é", "\xFF".b, ""].each { |value| assert value.eql?(database.get_first_value("select same(?)", value)) }
  database.define_function("wrong") { :symbol }
  assert_raises(RuntimeError, "can't return Symbol") { database.execute("select wrong()") }
end

test "each group has an aggregate of its own, and so has no group at all" do
  database = database_with_rows
  database.create_aggregate("joined", 1, proc { |state, text| (state[:all] ||= []) << text }, proc { |state| state.result = state[:all]&.join })
  assert_equal [%w[ba 11], %w[c 2]], database.execute("select joined(s), joined(g) from t group by g")
  assert_equal [[nil]], database.execute("select joined(s) from t where 0")
end

test "a collation orders, and is replaced whatever the case of its name" do
  database = database_with_rows
  { "mine" => %w[c b a], "MINE" => %w[a b c] }.each do |name, order|
    database.collation(name, Comparator.new(proc { |left, right| order.index(left) <=> order.index(right) }))
    assert_equal order, database.execute("select s from t order by s collate mine").flatten
  end
end

test "an authorizer allows, hides or refuses" do
  database = database_with_rows
  answer = nil
  database.authorizer { |_, table| table == "t" ? answer : true }
  assert_equal [["b"], [nil]], [true, nil].map { answer = it; database.get_first_row("select s from t") }
  answer = false
  assert_raises(SQLite3::AuthorizationException) { database.execute("select s from t") }
end

test "what any callback raises or throws comes out of the query, and the connection stays usable" do
  HOOKS.each_value do |hook|
    database = database_with_rows
    action = nil
    sql = hook.call(database) { action.call }
    action = -> { raise IOError, "inside" }
    assert_raises(IOError, "inside") { database.execute(sql) }
    assert_raises(IOError, "inside") { database.execute_batch2(sql) }
    action = -> { throw :out, 7 }
    assert_equal 7, catch(:out) { database.execute(sql) }
    action = -> { 0 }
    refute Thread.new { database.execute(sql) }.value.empty?
  end
end

test "callbacks survive collection and compaction, also while they run" do
  databases = HOOKS.values.map do |hook|
    calls = []
    database = database_with_rows
    [database, hook.call(database) { (calls << 1).one? && GC.compact; 0 }, calls]
  end
  GC.compact
  databases.each { |database, sql, calls| assert database.execute(sql).any? && calls.any? }
end

test "a function may query and close its own connection" do
  database = database_with_rows
  database.define_function("count_of") { |group| database.get_first_value("select count(*) from t where g = ?", group) }
  assert_equal [[2], [1]], database.execute("select count_of(g) from t group by g")
  database.define_function("close") { database.close && 1 }
  assert_equal [[1]] * 3, database.execute("select close() from t")
  assert_raises(SQLite3::Exception, "cannot use a closed database") { database.changes }
end
