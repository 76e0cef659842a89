engine_sources += files('channel.c', 'clock-keeper.c', 'device-names.c',
                        'device-task.c', 'file-capture.c', 'folder-keeper.c', 'host-clock.c', 'names.c',
                        'pool.c', 'pool-memory.c', 'pump.c', 'record.c', 'stream-sorter.c', 'writer.c')
engine_sources += files('descriptions.c', 'drain.c', 'system-sampler.c')
