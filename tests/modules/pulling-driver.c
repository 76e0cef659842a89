#include "pulling-driver.h"

#include <string.h>

#define UNUSED __attribute__((unused))

PullingDriver pulling_driver;

int halProfSampleRegister(uint32_t device UNUSED, uint32_t channel UNUSED,
                          struct prof_sample_register_para *para UNUSED)
{
    return DRV_ERROR_NOT_SUPPORT;
}

int halProfSampleRegisterEx(uint32_t device UNUSED, uint32_t channel UNUSED,
                            struct prof_sample_register_para *para)
{
    pulling_driver.callbacks = *para;
    return PROF_OK;
}

int halProfSampleDataReport(uint32_t device UNUSED, uint32_t channel UNUSED,
                            uint32_t sub_channel UNUSED, struct prof_data_report_para *para UNUSED)
{
    return DRV_ERROR_NOT_SUPPORT;
}

int halProfQueryAvailBufLen(uint32_t device UNUSED, uint32_t channel UNUSED, uint32_t *free_bytes)
{
    *free_bytes = 0;
    return DRV_ERROR_NOT_SUPPORT;
}

int halEschedQueryInfo(uint32_t device UNUSED, uint32_t type UNUSED, struct esched_buffer *input,
                       struct esched_buffer *output)
{
    memcpy(pulling_driver.group, (char *)input->bytes + sizeof(int), sizeof pulling_driver.group);
    *(unsigned *)output->bytes = PULLING_GROUP_ID;
    return 0;
}

int halEschedSubmitEvent(uint32_t device UNUSED, struct event_summary *event)
{
    memcpy(pulling_driver.event, event, sizeof pulling_driver.event);
    return 0;
}
