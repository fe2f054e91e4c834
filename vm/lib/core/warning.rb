module Kernel
  module_function

  # In Ruby, so that `parameters` has the keywords. Without them the prism gem replaces it with a public method.
  def warn(*msgs, uplevel: nil, category: nil) = Primitive.kernel_warn(self, msgs, uplevel, category)
end
