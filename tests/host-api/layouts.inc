/* Sizes and offsets as the vendor's headers give them on LP64. */
#define T struct MsprofGeOptions
SIZE(4096), AT(jobId, 0), AT(options, 2048),
#undef T
#define T struct MsprofCommandHandleParams
SIZE(5132), AT(pathLen, 0), AT(storageLimit, 4), AT(profDataLen, 8), AT(path, 12),
AT(profData, 1036),
#undef T
#define T struct MsprofCommandHandle
SIZE(5424), AT(profSwitch, 0), AT(profSwitchHi, 8), AT(devNums, 16), AT(devIdList, 20),
AT(modelId, 276), AT(type, 280), AT(cacheFlag, 284), AT(params, 288),
#undef T
#define T struct MsprofNodeBasicInfo
SIZE(28), AT(opName, 0), AT(taskType, 8), AT(opType, 12), AT(blockDim, 20), AT(opFlag, 24),
#undef T
#define T struct MsprofAttrInfo
SIZE(20), AT(opName, 0), AT(attrType, 8), AT(hashId, 12),
#undef T
#define T struct MsprofHCCLOPInfo
SIZE(26), AT(dataType, 1), AT(algType, 2), AT(count, 10), AT(groupName, 18),
#undef T
#define T struct MsrofTensorData
SIZE(44), AT(tensorType, 0), AT(format, 4), AT(dataType, 8), AT(shape, 12),
#undef T
#define T struct MsprofTensorInfo
SIZE(232), AT(opName, 0), AT(tensorNum, 8), AT(tensorData, 12),
#undef T
#define T struct MsprofContextIdInfo
SIZE(232), AT(opName, 0), AT(ctxIdNum, 8), AT(ctxIds, 12),
#undef T
#define T struct MsprofKernelInfo
SIZE(16), AT(numBlocks, 0), AT(argsSize, 2), AT(reserved, 5),
#undef T
#define T struct MsprofDim3
SIZE(6), AT(x, 0), AT(y, 2), AT(z, 4),
#undef T
#define T struct MsprofSimtKernelInfo
SIZE(16), AT(gridDim, 0), AT(blockDim, 6), AT(argsSize, 12), AT(reserved, 15),
#undef T
#define T struct MsprofModelInfo
SIZE(16), AT(modelId, 0), AT(rsv, 4),
#undef T
#define T struct MsprofRuntimeTrack
SIZE(40), AT(deviceId, 0), AT(streamId, 2), AT(taskId, 4), AT(taskType, 8), AT(kernelName, 16),
AT(extInfo, 24),
#undef T
#define T struct MsprofRuntimeTrackV2
SIZE(40), AT(deviceId, 0), AT(rsv, 2), AT(streamId, 4), AT(taskId, 8), AT(taskType, 12),
AT(kernelName, 16), AT(extInfo, 24),
#undef T
#define T struct MsprofCaptureStreamInfo
SIZE(10), AT(captureStatus, 0), AT(modelStreamId, 2), AT(originalStreamId, 4), AT(modelId, 6),
AT(deviceId, 8),
#undef T
#define T struct MsprofStreamExpandSpecInfo
SIZE(4), AT(expandStatus, 0), AT(reserve1, 1), AT(reserve2, 2),
#undef T
#define T struct MsprofMemcpyInfo
SIZE(16), AT(bytes, 0), AT(copyKind, 8), AT(deviceId, 10), AT(streamId, 12),
#undef T
#define T struct MsprofApi
SIZE(40), AT(magicNumber, 0), AT(level, 2), AT(type, 4), AT(threadId, 8), AT(reserve, 12),
AT(beginTime, 16), AT(endTime, 24), AT(itemId, 32),
#undef T
#define T struct MsprofEvent
SIZE(40), AT(magicNumber, 0), AT(level, 2), AT(type, 4), AT(threadId, 8), AT(requestId, 12),
AT(timeStamp, 16), AT(eventFlag, 24), AT(itemId, 32),
#undef T
#define T struct MsprofCompactInfo
SIZE(64), AT(magicNumber, 0), AT(level, 2), AT(type, 4), AT(threadId, 8), AT(dataLen, 12),
AT(timeStamp, 16), AT(data, 24),
#undef T
#define T struct MsprofAdditionalInfo
SIZE(256), AT(magicNumber, 0), AT(level, 2), AT(type, 4), AT(threadId, 8), AT(dataLen, 12),
AT(timeStamp, 16), AT(data, 24),
#undef T
#define T struct ProfSetDevPara
SIZE(12), AT(chipId, 0), AT(deviceId, 4), AT(isOpen, 8),
#undef T
#define T struct MsprofConfig
SIZE(5432), AT(profSwitch, 0), AT(profSwitchHi, 8), AT(devNums, 16), AT(devIdList, 20),
AT(modelId, 280), AT(type, 284), AT(cacheFlag, 288), AT(storageLimit, 292), AT(metrics, 296),
AT(fd, 304), AT(dumpPath, 312), AT(sampleConfig, 1336),
#undef T
#define T struct MsprofAicpuNodeAdditionalData
SIZE(128), AT(streamId, 0), AT(taskId, 2), AT(runStartTime, 8), AT(runStartTick, 16),
AT(computeStartTime, 24), AT(memcpyStartTime, 32), AT(memcpyEndTime, 40), AT(runEndTime, 48),
AT(runEndTick, 56), AT(threadId, 64), AT(deviceId, 68), AT(submitTick, 72), AT(scheduleTick, 80),
AT(tickBeforeRun, 88), AT(tickAfterRun, 96), AT(kernelType, 104), AT(dispatchTime, 108),
AT(totalTime, 112), AT(fftsThreadId, 116), AT(version, 118), AT(reserve, 119),
#undef T
#define T struct MsprofAicpuDpAdditionalData
SIZE(112), AT(action, 0), AT(source, 16), AT(index, 80), AT(size, 88), AT(reserve, 96),
#undef T
#define T struct MsprofAicpuModelAdditionalData
SIZE(48), AT(indexId, 0), AT(modelId, 8), AT(tagId, 12), AT(rsv1, 14), AT(eventId, 16),
AT(reserve, 24),
#undef T
#define T struct MsprofAicpuMiAdditionalData
SIZE(32), AT(nodeTag, 0), AT(reserve, 4), AT(queueSize, 8), AT(runStartTime, 16),
AT(runEndTime, 24),
#undef T
#define T struct MsprofHcclInfo
SIZE(120), AT(itemId, 0), AT(cclTag, 8), AT(groupName, 16), AT(localRank, 24), AT(remoteRank, 28),
AT(rankSize, 32), AT(workFlowMode, 36), AT(planeID, 40), AT(ctxId, 44), AT(notifyID, 48),
AT(stage, 56), AT(role, 60), AT(durationEstimated, 64), AT(srcAddr, 72), AT(dstAddr, 80),
AT(dataSize, 88), AT(opType, 96), AT(dataType, 100), AT(linkType, 104), AT(transportType, 108),
AT(rdmaType, 112), AT(reserve2, 116),
#undef T
#define T struct ProfFusionOpInfo
SIZE(116), AT(opName, 0), AT(fusionOpNum, 8), AT(inputMemsize, 12), AT(outputMemsize, 20),
AT(weightMemSize, 28), AT(workspaceMemSize, 36), AT(totalMemSize, 44), AT(fusionOpId, 52),
#undef T
#define T struct MsprofGraphIdInfo
SIZE(16), AT(modelName, 0), AT(graphId, 8), AT(modelId, 12),
#undef T
#define T struct MsprofMemoryInfo
SIZE(48), AT(addr, 0), AT(size, 8), AT(nodeId, 16), AT(totalAllocateMemory, 24),
AT(totalReserveMemory, 32), AT(deviceId, 40), AT(deviceType, 44),
#undef T
#define T struct MsprofLogicStreamInfo
SIZE(232), AT(logicStreamId, 0), AT(physicStreamNum, 4), AT(physicStreamId, 8),
#undef T
#define T struct MsprofExeomLoadInfo
SIZE(16), AT(modelId, 0), AT(reserve, 4), AT(modelName, 8),
#undef T
#define T struct MsprofStampInfo
SIZE(224), AT(magicNumber, 0), AT(dataTag, 2), AT(processId, 4), AT(threadId, 8), AT(category, 12),
AT(eventType, 16), AT(payloadType, 20), AT(payload, 24), AT(startTime, 32), AT(endTime, 40),
AT(markId, 48), AT(domain, 56), AT(messageType, 64), AT(message, 68),
#undef T
#define T struct MsprofTxInfo
SIZE(232), AT(infoType, 0), AT(res0, 2), AT(res1, 4), AT(value, 8),
#undef T
#define T struct MsprofHashData
SIZE(32), AT(deviceId, 0), AT(dataLen, 8), AT(data, 16), AT(hashId, 24),
#undef T
#define T MsprofRawData
SIZE(296), AT(isLastChunk, 0), AT(offset, 8), AT(chunkModule, 16), AT(deviceId, 20), AT(type, 24),
AT(chunkSize, 32), AT(chunk, 40),
#undef T
#define T struct AicpuStartPara
SIZE(16), AT(devId, 0), AT(hostPid, 4), AT(channelId, 8), AT(profConfig, 12),
#undef T
#define T aclprofTensor
SIZE(48), AT(type, 0), AT(format, 4), AT(dataType, 8), AT(shapeDim, 12), AT(shape, 16),
#undef T
#define T aclprofTensorInfo
SIZE(48), AT(opNameId, 0), AT(opTypeId, 8), AT(resv, 16), AT(tensorNum, 20), AT(kernelType, 24),
AT(blockNums, 28), AT(stream, 32), AT(tensors, 40),
#undef T
#define T aclprofEventAttributes
SIZE(16), AT(version, 0), AT(size, 2), AT(messageType, 4), AT(message, 8),
#undef T
#define T struct ProfConfig
SIZE(280), AT(devNums, 0), AT(devIdList, 4), AT(aicoreMetrics, 264), AT(dataTypeConfig, 272),
#undef T
