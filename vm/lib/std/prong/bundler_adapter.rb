# frozen_string_literal: true

module Prong
  module Gems
    # Extends Bundler, and prepends each module here to Bundler's class of the same name once that is defined.
    module BundlerAdapter
      module Definition
        # A Gemfile names the CRuby that installs its bundle, and Prong has only one version to offer.
        def validate_ruby!
          super
        rescue ::Bundler::RubyVersionMismatch
          warn "The Gemfile asks for #{ruby_version}; Prong runs it as Ruby #{RUBY_VERSION}"
        end
      end

      module SelfManager
        # It would replace the process to run the version of Bundler that wrote the lock.
        def restart_with_locked_bundler_if_needed; end
      end

      module LazySpecification
        # The version that ships with Prong counts as installed, whichever platform's variant is locked.
        def materialize_for_installation
          return super unless source.is_a?(::Bundler::Source::Rubygems) && Gems.ships_built_in?(name, version)

          Gems.default_specification(name, version).tap do |stand_in|
            stand_in.dependencies.concat(dependencies)
            stand_in.source = source.extend(StandInSource)
          end
        end
      end

      # Bundler would fetch and compile a default gem that the source also offers.
      module StandInSource
        private

        def cached_built_in_gem(spec, **) = Gems.ships_built_in?(spec.name, spec.version) ? nil : super
      end

      module Runtime
        private

        # A built-in library loads without RubyGems' knowledge. As on CRuby, it is then too late for another version.
        def check_for_activated_spec!(spec)
          Gem.loaded_specs[spec.name] ||= Gems.loaded_default(spec.name) if Gems.built_in_loaded?(spec.name)
          super
        end
      end

      module SharedHelpers
        SETUP = "bundler/setup"

        # A child may be CRuby, as when Rails runs `bin/rails`. By its short name, each Ruby finds its own Bundler.
        def set_bundle_variables
          super
          set_env("BUNDLER_SETUP", SETUP)
        end

        private

        def set_rubyopt
          options = ENV.fetch("RUBYOPT", "").split
          set_env("RUBYOPT", ["-r#{SETUP}", *options].join(" ")) unless options.include?("-r#{SETUP}")
        end
      end

      module StubSpecification
        def missing_extensions? = !Gems.stands_in?(name, version) && super
      end

      module Settings
        # A bundle's folder is named after the CRuby that installed it, which need not have been this version.
        def path
          super.tap { |bundle| bundle.extend(BundlePath) }
        end
      end

      module BundlePath
        def path
          usual = super
          return usual if use_system_gems? || File.directory?(File.expand_path(usual, ::Bundler.root))

          parent = File.dirname(usual)
          versions = Dir.glob("[0-9]*", base: File.expand_path(parent, ::Bundler.root))
          versions.empty? ? usual : File.join(parent, versions.max_by { |name| name.split(".").map(&:to_i) })
        end
      end

      ADAPTED = %i[Definition LazySpecification Runtime SelfManager Settings SharedHelpers StubSpecification].freeze

      def self.extended(bundler)
        ADAPTED.each { |name| adapt(bundler, name) if bundler.const_defined?(name, false) }
      end

      def self.adapt(bundler, name)
        return unless ADAPTED.include?(name) && !bundler.autoload?(name, false)

        bundler.const_get(name, false).prepend(const_get(name, false))
      end

      private

      def const_added(name)
        super
        BundlerAdapter.adapt(self, name)
      end
    end
  end
end
