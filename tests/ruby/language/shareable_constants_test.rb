require_relative "../support/check"

Warning[:experimental] = false

# The constant A, and the variable `text`, after the source has run under the comment.
def assigned(mode, source)
  Module.new.module_eval("# shareable_constant_value: #{mode}\ntext = +'t'; #{source}; [self::A, text]", __FILE__, __LINE__)
end

test "literals are frozen deeply, by every kind of assignment" do
  targets = ["A =", "self::A =", *("A ||=" if defined?(Prong))] # The last crashes CRuby 4.0.6.
  %w[literal experimental_everything experimental_copy].product(targets) do |mode, target|
    constant, = assigned(mode, "#{target} ['t', { a: [1, 'b'] }, 'a'..'b']")
    assert_equal [["t", { a: [1, "b"] }, "a".."b"], true], [constant, Ractor.shareable?(constant)]
  end
  assert assigned("literal", "A = \"\#{text}\"").first.frozen?
  refute assigned("none", "A = ['a']").first.frozen?
end

test "what is not a literal is refused, frozen or copied" do
  ["A = text", "A = [text]", "A = { a: [text] }"].each do |source|
    assert_raises(Ractor::IsolationError, "cannot assign unshareable object to A") { assigned("literal", source) }
  end
  assert_equal ["t"], assigned("literal", "A = [text.freeze]").first
  assert_equal [true, true], assigned("experimental_everything", "A = text").map(&:frozen?)
  assert_equal [true, false], assigned("experimental_copy", "A = text").map(&:frozen?)
end
