package mr.jvm;

import org.apache.hadoop.fs.LocalFileSystem;

/** The file system of file: paths. Like the rest of mr, it neither writes nor reads .crc files. */
public final class LocalFiles extends LocalFileSystem {
    /** Hadoop makes it by name. */
    public LocalFiles() {
        super(new LocalFolder());
        setVerifyChecksum(false);
        setWriteChecksum(false);
    }

    /** Tasks share the instance, and many close it. */
    @Override
    public void close() {
        FileOutput.flushOwn();
    }
}
