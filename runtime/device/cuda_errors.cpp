#include "runtime/device/cuda_errors.hpp"

namespace perdure::engine {
namespace {

using enum CudaErrorKind;

constexpr std::string_view update_driver =
    "Install an NVIDIA driver as new as this build's CUDA (525 for CUDA 12, 580 for CUDA 13), or pass "
    "--device cpu";
constexpr std::string_view mend_mps =
    "Check that nvidia-cuda-mps-control runs and that CUDA_MPS_PIPE_DIRECTORY is right";
constexpr std::string_view fewer_clients = "The MPS server is full: run fewer processes on this GPU";

constexpr CudaError errors[] = {
    {226, "Contained", sticky, leave_node, Suspect::hardware},
    {700, "IllegalAddress", sticky},
    {702, "LaunchTimeout", sticky, "Use a GPU that drives no display"},
    {710, "Assert", sticky},
    {714, "HardwareStackError", sticky},
    {715, "IllegalInstruction", sticky},
    {716, "MisalignedAddress", sticky},
    {717, "InvalidAddressSpace", sticky},
    {718, "InvalidPc", sticky},
    {719, "LaunchFailure", sticky},
    {721, "TensorMemoryLeak", sticky},
    {810, "MpsClientTerminated", sticky, "The MPS server ended this client: try again", Suspect::mps},
    {911, "ExternalDevice", sticky, leave_node, Suspect::hardware},

    {214, "ECCUncorrectable", fatal, leave_node, Suspect::hardware},
    {220, "NvlinkUncorrectable", fatal, leave_node, Suspect::hardware},
    {999, "Unknown", fatal, leave_node},

    {3, "InitializationError", node, leave_node},
    {34, "StubLibrary", node, "Take the CUDA toolkit's stubs folder out of LD_LIBRARY_PATH"},
    {35, "InsufficientDriver", node, update_driver},
    {36, "CallRequiresNewerDriver", node, update_driver},
    {46, "DevicesUnavailable", node,
     "Another process has it in exclusive mode, or its compute mode is prohibited: wait, or use another GPU"},
    {100, "NoDevice", node,
     "Ask the scheduler for a GPU and check CUDA_VISIBLE_DEVICES and nvidia-smi, or pass --device cpu"},
    {101, "InvalidDevice", node, "Check that CUDA_VISIBLE_DEVICES names each GPU once"},
    {102, "DeviceNotLicensed", node, "Ask the administrator to license this virtual GPU"},
    {304, "OperatingSystem", node, "Check the permissions of /dev/nvidia* and the limits in 'ulimit -a'"},
    {802, "SystemNotReady", node, "Ask the administrator to start nvidia-fabricmanager, or use another node"},
    {803, "SystemDriverMismatch", node,
     "The driver's library and kernel module differ: the node needs a reboot, or LD_LIBRARY_PATH has a stray "
     "libcuda"},
    {804, "CompatNotSupportedOnDevice", node,
     "This GPU cannot use the cuda-compat package: take it out of LD_LIBRARY_PATH and update the driver"},
    {805, "MpsConnectionFailed", node, mend_mps, Suspect::mps},
    {806, "MpsRpcFailure", node, mend_mps, Suspect::mps},
    {807, "MpsServerNotReady", node, "The MPS server is recovering from a client's fault: try again shortly",
     Suspect::mps},
    {808, "MpsMaxClientsReached", node, fewer_clients, Suspect::mps},
    {809, "MpsMaxConnectionsReached", node, fewer_clients, Suspect::mps},

    {2, "MemoryAllocation", memory, "Other processes may hold its memory: 'perdure doctor' lists them"},

    {98, "InvalidDeviceFunction", no_code},
    {200, "InvalidKernelImage", no_code},
    {209, "NoKernelImageForDevice", no_code},
    {218, "InvalidPtx", no_code},
    {221, "JitCompilerNotFound", no_code},
    {222, "UnsupportedPtxVersion", no_code},
    {223, "JitCompilationDisabled", no_code},

    {1, "InvalidValue", misuse},
    {9, "InvalidConfiguration", misuse},
    {21, "InvalidMemcpyDirection", misuse},
    {400, "InvalidResourceHandle", misuse},
    {701, "LaunchOutOfResources", misuse,
     "The kernel needs more registers or shared memory than a block has"},
    {801, "NotSupported", misuse},
};

}  // namespace

CudaError classify_cuda_error(int code) {
  for (const CudaError& error : errors) {
    if (error.code == code) return error;
  }
  return {code, "", fatal, leave_node};
}

}  // namespace perdure::engine
