# autoload: IO::EAGAINWaitReadable, IO::EAGAINWaitWritable, IO::EWOULDBLOCKWaitReadable, IO::EWOULDBLOCKWaitWritable, IO::EINPROGRESSWaitReadable, IO::EINPROGRESSWaitWritable
class IO
  class EAGAINWaitReadable < Errno::EAGAIN
    include WaitReadable
  end

  class EAGAINWaitWritable < Errno::EAGAIN
    include WaitWritable
  end

  class EINPROGRESSWaitReadable < Errno::EINPROGRESS
    include WaitReadable
  end

  class EINPROGRESSWaitWritable < Errno::EINPROGRESS
    include WaitWritable
  end

  EWOULDBLOCKWaitReadable = EAGAINWaitReadable
  EWOULDBLOCKWaitWritable = EAGAINWaitWritable
end
