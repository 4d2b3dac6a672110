"""Spark MLlib's FPGrowth, from a file of baskets of numbers to files of all frequent itemsets.

    python scripts/spark_fpgrowth.py INPUT COUNT BASKETS FOLDER CORES MEMORY

It prints a line when its session is up, one when the itemsets are written, and then their number.
All the work stays in the JVM, and Spark listens on 127.0.0.1 only.
"""

import os
import sys

from loopback_cluster import HOST

# FPGrowth makes as many groups as the input has partitions. Each group's tree must fit in memory, and each
# gets a copy of most baskets. This size keeps the trees at a few GiB.
PARTITION_BYTES = "16m"


def main(source: str, count: str, baskets: str, folder: str, cores: str, memory: str) -> None:
    os.environ |= {"SPARK_LOCAL_IP": HOST, "SPARK_LOCAL_HOSTNAME": "localhost"}
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession, functions

    settings = {
        "spark.master": f"local[{cores}]",
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.driver.memory": memory,
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.sql.files.maxPartitionBytes": PARTITION_BYTES,
        "spark.sql.files.openCostInBytes": "1m",  # so that a small file has a partition for each core too
        "spark.local.dir": f"{folder}/scratch",
    }
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    print("started", flush=True)
    items = functions.split(functions.trim("value"), " ").cast("array<int>")
    # Spark rounds the support up to a count. It caches the baskets itself.
    miner = FPGrowth(minSupport=(int(count) - 0.5) / int(baskets))
    itemsets = miner.fit(spark.read.text(source).select(items.alias("items"))).freqItemsets
    itemsets.write.parquet(f"{folder}/itemsets")
    print("written", flush=True)
    print(spark.read.parquet(f"{folder}/itemsets").count(), flush=True)
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
