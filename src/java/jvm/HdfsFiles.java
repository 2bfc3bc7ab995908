package mr.jvm;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FilterFileSystem;
import org.apache.hadoop.util.ReflectionUtils;

/** The file system of hdfs: paths: the folder that stands in for HDFS, or Hadoop's client for a real cluster. */
public final class HdfsFiles extends FilterFileSystem {
    /** Hadoop makes it by name. */
    public HdfsFiles() { }

    @Override
    public void initialize(URI uri, Configuration conf) throws IOException {
        try {
            fs = Host.get().standsInFor(uri) ? new StandInFolder() : (FileSystem) ReflectionUtils.newInstance(
                    conf.getClassByName("org.apache.hadoop.hdfs.DistributedFileSystem"), null);
        } catch (ClassNotFoundException e) {
            throw new IOException(uri + " is a real cluster, and Hadoop's client for it is not on the class path", e);
        }
        super.initialize(uri, conf);
    }

    @Override
    public String getScheme() {
        return "hdfs";
    }

    /** Tasks share the instance, and many close it. */
    @Override
    public void close() {
        FileOutput.flushOwn();
    }
}
