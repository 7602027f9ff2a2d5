"""The scorer configuration and the pipeline that the commands, the API and Spark share."""
