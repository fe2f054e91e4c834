# autoload: Pathname
require "pathname_builtin"
