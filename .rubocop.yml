AllCops:
  # The newest syntax that Debian 12's RuboCop parses.
  TargetRubyVersion: 3.2
  DisabledByDefault: true
  NewCops: disable
  SuggestExtensions: false
  Exclude:
    - "build*/**/*"
    - "vendor/**/*"

Lint:
  Enabled: true

# These are off in RuboCop's own defaults: they forbid ordinary Ruby.
Lint/ConstantResolution:
  Enabled: false
Lint/NumberConversion:
  Enabled: false

# This one assumes that every file runs on the target version of CRuby, with its preloaded libraries.
Lint/RedundantRequireStatement:
  Enabled: false

# Taste rather than faults.
Lint/AmbiguousOperatorPrecedence:
  Enabled: false
Lint/AmbiguousRange:
  Enabled: false
Lint/AmbiguousBlockAssociation:
  Enabled: false

# Builtins and their tests define and probe the very behaviour that these cops warn an application away from.
Lint/BinaryOperatorWithIdenticalOperands:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/ConstantDefinitionInBlock:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/EmptyBlock:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/EmptyClass:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/FloatComparison:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/MissingSuper:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/RescueException:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/SuppressedException:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/ToEnumArguments:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/UnreachableLoop:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/UnusedBlockArgument:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/UnusedMethodArgument:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/**/*"]
Lint/Void:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "vm/lib/core/array.rb", "vm/lib/core/enumera*"]

# Tests of the language write dead, redundant and odd code on purpose.
Lint/DuplicateHashKey:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/DuplicateMethods:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/EnsureReturn:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/FlipFlop:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/LiteralAsCondition:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/LiteralInInterpolation:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/Loop:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/NestedMethodDefinition:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/OutOfRangeRegexpRef:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/ShadowingOuterLocalVariable:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/UnreachableCode:
  Exclude: ["tests/ruby/**/*", "tests/cases/*"]
Lint/ImplicitStringConcatenation:
  Exclude: ["tests/ruby/language/*"]
Lint/RedundantSplatExpansion:
  Exclude: ["tests/ruby/language/*"]
Lint/UnderscorePrefixedVariableName:
  Exclude: ["tests/ruby/language/*"]
Lint/UselessAssignment:
  Exclude: ["tests/ruby/**/*", "tests/cases/*", "tests/bench/workloads/*"]
