# frozen_string_literal: true

# CRuby loads its error_highlight at start, so error pages call it without asking whether it is there.
module ErrorHighlight
  VERSION = "0.7.2"

  # The answer is nil when the columns of an error are not known, and Prong's bytecode records only lines.
  def self.spot(_exception, **) = nil
end
