# frozen_string_literal: true

require "prong/installed_gems"
require "prong/extension_builder"

# RubyGems loads this file, by the name in RUBY_ENGINE. It makes Prong use the gems that were installed for CRuby.
module Prong
  module Gems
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

    def self.shipped_specification(name) = Gem::Specification.default_stubs("#{name}-[0-9]*.gemspec").first&.to_spec

    def self.ships_built_in?(name, version) = BUILT_IN.key?(name) && shipped_specification(name).version == version

    # The specification of the copy that ships with Prong, if a part of it has been loaded.
    def self.loaded_default(name)
      spec = shipped_specification(name)
      spec if spec && (built_in_loaded?(name) || $LOADED_FEATURES.any?(shipped_files(name)))
    end

    # The folders of a gem home that may hold compiled extensions, best first. Those of a bundle that another Ruby
    # installed count too, so that its other gems run, and an extension says why it cannot load.
    def self.extension_folders(home)
      (@extension_folders ||= {})[home] ||= begin
        usual = File.join(home, "extensions", Gem::Platform.local.to_s, API_VERSION)
        version = File.basename(home)[/\A\d+\.\d+\.0\z/] || API_VERSION
        found = Dir.glob("extensions/#{Gem::Platform.local.cpu}-linux{,-gnu}/#{version}{,-static}", base: home)
        found.map { |folder| File.join(home, folder) } | [usual]
      end
    end

    module Defaults
      def default_specifications_dir = Installation.specifications
      def default_path = super + Gems.cruby_directories

      # A gem that searches for its plugins must not find those of the shipped copy that it has replaced.
      def find_files(*)
        installed = loaded_specs.values.reject(&:default_gem?).map(&:name)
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

    module Extensions
      def missing_extensions? = !Gems.stands_in?(name, version) && super

      def extensions_dir
        folders = Gems.extension_folders(base_dir)
        folders.find { |folder| File.exist?("#{folder}/#{full_name}/gem.build_complete") } || folders.first
      end
    end

    module Commands
      def bin_dir = default_gem? ? File.join(Gems.library, "exe") : super
    end

    module Activation
      # Files of the standard library load without RubyGems' knowledge. Another copy must not be mixed with them.
      def activate
        Gem.loaded_specs[name] ||= Gems.loaded_default(name) if !default_gem? && Gems.built_in_loaded?(name)
        super
      end

      def activate_dependencies
        (runtime_dependencies.map(&:name) - Gem.loaded_specs.keys).each { |name| Gems.loaded_default(name)&.activate }
        runtime_dependencies.each { |dependency| activate_built_in(dependency) }
        super
      end

      private

      # RubyGems would look for the gem's files among its versions, and so pass over the built-in one for an older one.
      def activate_built_in(dependency)
        return if !BUILT_IN.key?(dependency.name) || Gem.loaded_specs.key?(dependency.name)

        newest = dependency.matching_specs(true).max_by(&:version)
        Gems.shipped_specification(newest.name).activate if newest && Gems.ships_built_in?(newest.name, newest.version)
      end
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
Gem::Specification.prepend(Prong::Gems::Extensions, Prong::Gems::Commands, Prong::Gems::Activation)
Gem::StubSpecification.prepend(Prong::Gems::Extensions)

# RubyGems fills this class in when it first has something to build.
module Gem::Ext
  class Builder
    prepend Prong::Gems::ExtensionBuilder
  end
end

if defined?(Bundler)
  require "prong/bundler_adapter"
  Bundler.extend(Prong::Gems::BundlerAdapter)
else
  Object.extend(Prong::Gems::BundlerWatch)
end
