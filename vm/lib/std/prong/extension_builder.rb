# frozen_string_literal: true

module Prong
  module Gems
    # Prepended to Gem::Ext::Builder. Prong has no headers and no mkmf, so CRuby compiles each extension.
    module ExtensionBuilder
      PROBE = %(exit !defined?(Prong) && RUBY_ENGINE == "ruby" && RUBY_VERSION.start_with?("#{API_VERSION.chomp('0')}")).freeze

      # CRuby's own folder for extensions may end in "-static". A link there lets it run the gem too.
      BUILD = <<~'RUBY'
        extension, destination, gem_path, *arguments = ARGV
        spec = eval($stdin.read)
        spec.full_gem_path = gem_path
        spec.extension_dir = destination
        Gem::Ext::Builder.new(spec, arguments).build_extension(extension, destination)
        own = File.join(File.dirname(destination, 2), Gem.extension_api_version, File.basename(destination))
        FileUtils.mkdir_p(File.dirname(own))
        FileUtils.ln_sf("../#{destination.split('/').last(2).join('/')}", own) unless File.exist?(own)
      RUBY

      # These would load Prong's own Bundler and standard library into CRuby.
      def self.environment
        { "RUBYOPT" => nil, "RUBYLIB" => nil, "BUNDLER_SETUP" => nil, "GEM_PATH" => "#{Gem.path.join(':')}:" }
      end

      # The first `ruby` on PATH may be an older one, or Prong under that name.
      def self.cruby
        candidates = ENV.fetch("PATH", "").split(":").map { |folder| File.expand_path("ruby", folder) }
        @cruby ||= candidates.find do |path|
          File.file?(path) && system(environment, path, "--disable-gems", "-e", PROBE, %i[in out err] => File::NULL)
        end
      end

      def build_extension(extension, destination)
        return compile(extension, destination) if ExtensionBuilder.cruby
        return if Gems.stands_in?(@spec.name, @spec.version)

        raise Gem::InstallError, "#{@spec.full_name} has an extension to compile, which needs CRuby " \
                                 "#{API_VERSION.delete_suffix('.0')} as `ruby` on the PATH"
      end

      # With nothing compiled the gem is not marked as built, so that CRuby will install it again.
      def build_extensions
        super
        FileUtils.rm_f(@spec.gem_build_complete_path) unless @spec.extensions.empty? || ExtensionBuilder.cruby
      end

      private

      def compile(extension, destination)
        require "fileutils"
        command = [ExtensionBuilder.cruby, "-rrubygems/ext", "-rfileutils", "-e", BUILD, "--", extension, destination, @gem_dir, *@build_args]
        output = IO.popen(ExtensionBuilder.environment, command, "r+", err: %i[child out]) do |child|
          child.write(@spec.to_ruby)
          child.close_write
          child.read
        end
        raise Gem::Ext::BuildError, output unless $?.success?
      end
    end
  end
end
