"""One model from several that began as the same one."""
