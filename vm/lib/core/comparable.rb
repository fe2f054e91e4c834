# In Ruby, so that the JIT can inline `<=>`. The primitive deals with an answer that is not an Integer.
module Comparable
  def <(other) = (Integer === (order = dynamic(self) <=> other) ? order : Primitive.enumerable_compare(self, other, order)) < 0
  def <=(other) = (Integer === (order = dynamic(self) <=> other) ? order : Primitive.enumerable_compare(self, other, order)) <= 0
  def >(other) = (Integer === (order = dynamic(self) <=> other) ? order : Primitive.enumerable_compare(self, other, order)) > 0
  def >=(other) = (Integer === (order = dynamic(self) <=> other) ? order : Primitive.enumerable_compare(self, other, order)) >= 0
end
