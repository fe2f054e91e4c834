# frozen_string_literal: true

require "prong/installed_gems"

# RubyGems loads this file, by the name in RUBY_ENGINE. It makes Prong use the gems that were installed for CRuby.
module Prong
  module Gems
    # What they depend on only to build the extension.
    BUILD_TOOLS = %w[mini_portile2].freeze

    # The default gems of CRuby 4.0 that have no gemspec here. Other gems depend on them, so they count as installed;
    # those that are not built in are a LoadError when required.
    UNLISTED = {
      "error_highlight" => "0.7.2", "etc" => "1.4.6", "fcntl" => "1.3.0",
      "io-console" => "0.8.2", "io-nonblock" => "0.3.2", "io-wait" => "0.4.0",
      "stringio" => "3.2.0", "syntax_suggest" => "2.0.3", "un" => "0.3.0", "zlib" => "3.2.3"
    }.freeze

    def self.default_specification(name, version)
      Gem::Specification.new(name, version).tap do |specification|
        specification.loaded_from = File.join(Gem.default_specifications_dir, "#{specification.full_name}.gemspec")
      end
    end

    def self.extension_directories(home)
      (@extension_directories ||= {})[home] ||=
        Dir.glob("extensions/*/*/*", base: home).map { |folder| File.join(home, folder) }.group_by { |path| File.basename(path) }
    end

    # The specification of that copy, if a file of it has been loaded.
    def self.loaded_default(name)
      stub = Gem::Specification.stubs_for(name).find(&:default_gem?)
      stub.to_spec if stub && $LOADED_FEATURES.any?(shipped_files(name))
    end

    module Defaults
      def default_specifications_dir = Installation.specifications
      def default_path = super + Gems.cruby_directories

      # A gem that searches for its plugins must not find those of the shipped copy that it has replaced.
      def find_files(*)
        installed = loaded_specs.values.reject(&:default_gem?).map(&:name) - BUILT_IN
        super.grep_v(Regexp.union(installed.map { |name| Gems.shipped_files(name) }))
      end

      private

      # `bundle` is always the shipped Bundler, which is the one that Prong adapts.
      def find_spec_for_exe(name, *)
        name == "bundler" ? Gem::Specification.stubs_for(name).find(&:default_gem?).to_spec : super
      end
    end

    module Specifications
      # RubyGems may be loaded late, or never, so Gems.activate_preferred does this job.
      def load_defaults; end

      def default_stubs(pattern = "*.gemspec")
        matching = UNLISTED.select { |name, version| File.fnmatch?(pattern, "#{name}-#{version}.gemspec") }
        super + matching.map { |name, version| Gems.default_specification(name, version) }
      end
    end

    module Specification
      # An extension is an error only when it is required.
      def missing_extensions? = false

      # With the folder that CRuby built an extension in, requiring it gives an error that says why it cannot load.
      def full_require_paths
        return [] if BUILT_IN.include?(name)

        super | (loaded_from ? Gems.extension_directories(base_dir).fetch(full_name, []) : [])
      end
    end

    module Commands
      def bin_dir = default_gem? ? File.join(Gems.library, "exe") : super
    end

    module Activation
      # Files of the standard library load without RubyGems' knowledge. Another copy must not be mixed with them.
      def activate_dependencies
        (runtime_dependencies.map(&:name) - BUILT_IN - Gem.loaded_specs.keys).each { |name| Gems.loaded_default(name)&.activate }
        super
      end
    end

    module Stub
      # Bundler asks the stub, and ignores a gem whose extensions are not built.
      def extensions = []
    end

    # Bundler has no hook like this file, so its parts are adapted as they are defined.
    module BundlerWatch
      private

      def const_added(name)
        super
        return unless name == :Bundler && equal?(Object) && !autoload?(name)

        require "prong/bundler_adapter"
        ::Bundler.extend(BundlerAdapter)
      end
    end
  end
end

Gem.singleton_class.prepend(Prong::Gems::Defaults)
Gem::Specification.singleton_class.prepend(Prong::Gems::Specifications)
Gem::Specification.prepend(Prong::Gems::Specification, Prong::Gems::Commands, Prong::Gems::Activation)
Gem::StubSpecification.prepend(Prong::Gems::Specification, Prong::Gems::Stub)

if defined?(Bundler)
  require "prong/bundler_adapter"
  Bundler.extend(Prong::Gems::BundlerAdapter)
else
  Object.extend(Prong::Gems::BundlerWatch)
end
