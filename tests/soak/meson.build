tests += {'soak': {'sources': files('aged-export.c', 'job.c', 'test-soak.c', '../mspti/client.c'),
                   'dependencies': mspti_client}}
