// A Vulkan driver for tests. It wraps a one-queue driver (lavapipe) and shows it as a graphics
// family, a compute-only family and a transfer-only one, so the validation layer checks those paths
// without a GPU. All work still runs on the one real queue: nothing overlaps, and a wait submitted
// before its signal blocks. The wrapped library is named by TWO_QUEUES_WRAPS.
// With TWO_QUEUES_FAMILIES=general it shows four general families of one queue, as MoltenVK does.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>
#include <vulkan/vulkan.h>

#define WRAPPED(X)                                                                             \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceQueueFamilyProperties2)       \
    X(CreateDevice) X(GetDeviceProcAddr) X(GetDeviceQueue) X(CreateCommandPool) X(QueueSubmit) \
    X(QueueSubmit2) X(QueueWaitIdle) X(QueuePresentKHR)
#define DECLARE(name) static PFN_vk##name real_##name;
WRAPPED(DECLARE)

enum { SPECIALISED_FAMILIES = 3, GENERAL_FAMILIES = 4 };
static const VkQueueFlags specialised_flags[SPECIALISED_FAMILIES] = {
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    VK_QUEUE_TRANSFER_BIT,
};

static int all_are_general(void) {
    const char *families = getenv("TWO_QUEUES_FAMILIES");
    return families && !strcmp(families, "general");
}

static uint32_t family_count(void) { return all_are_general() ? GENERAL_FAMILIES : SPECIALISED_FAMILIES; }
static VkQueueFlags family_flags(uint32_t family) { return specialised_flags[all_are_general() ? 0 : family]; }

// The loader owns the first word of every dispatchable handle.
typedef struct { uintptr_t loader; VkQueue real; } Queue;
// Those of the newest device, which must fetch its queues before another is made. They are never freed.
static Queue *queues;
static VkQueue unwrap(VkQueue queue) { return ((Queue *)queue)->real; }

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *out) {
    if (!out || *count > family_count()) *count = family_count();
    for (uint32_t i = 0, one = 1; out && i < *count; i++) {
        real_GetPhysicalDeviceQueueFamilyProperties(gpu, &one, &out[i]);
        out[i].queueFlags = family_flags(i);
    }
}

static void GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties2 *out) {
    if (!out || *count > family_count()) *count = family_count();
    for (uint32_t i = 0, one = 1; out && i < *count; i++) {
        real_GetPhysicalDeviceQueueFamilyProperties2(gpu, &one, &out[i]);
        out[i].queueFamilyProperties.queueFlags = family_flags(i);
    }
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkDeviceQueueCreateInfo queue = info->pQueueCreateInfos[0];
    queue.queueFamilyIndex = 0;
    VkDeviceCreateInfo one_queue = *info;
    one_queue.queueCreateInfoCount = 1;
    one_queue.pQueueCreateInfos = &queue;
    queues = calloc(family_count(), sizeof *queues);
    return real_CreateDevice(gpu, &one_queue, allocator, device);
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *out) {
    Queue *queue = &queues[family];
    if (!queue->real) {
        queue->loader = ICD_LOADER_MAGIC;
        real_GetDeviceQueue(device, 0, index, &queue->real);
    }
    *out = (VkQueue)queue;
}

static VkResult CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info, const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    VkCommandPoolCreateInfo family_zero = *info;
    family_zero.queueFamilyIndex = 0;
    return real_CreateCommandPool(device, &family_zero, allocator, pool);
}

static VkResult QueueSubmit(VkQueue q, uint32_t n, const VkSubmitInfo *s, VkFence f) { return real_QueueSubmit(unwrap(q), n, s, f); }
static VkResult QueueSubmit2(VkQueue q, uint32_t n, const VkSubmitInfo2 *s, VkFence f) { return real_QueueSubmit2(unwrap(q), n, s, f); }
static VkResult QueueWaitIdle(VkQueue q) { return real_QueueWaitIdle(unwrap(q)); }
static VkResult QueuePresentKHR(VkQueue q, const VkPresentInfoKHR *info) { return real_QueuePresentKHR(unwrap(q), info); }

static PFN_vkVoidFunction intercept(const char *wanted, PFN_vkVoidFunction real);
static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) { return intercept(name, real_GetDeviceProcAddr(device, name)); }

static PFN_vkVoidFunction intercept(const char *wanted, PFN_vkVoidFunction real) {
#define MATCH(name) if (real && !strcmp(wanted, "vk" #name)) { real_##name = (PFN_vk##name)real; return (PFN_vkVoidFunction)name; }
    WRAPPED(MATCH)
    return real;
}

static void *wrapped_symbol(const char *name) { return dlsym(dlopen(getenv("TWO_QUEUES_WRAPS"), RTLD_NOW), name); }

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return intercept(name, ((PFN_vkGetInstanceProcAddr)wrapped_symbol("vk_icdGetInstanceProcAddr"))(instance, name));
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    if (*version > 5) *version = 5;
    return ((VkResult (*)(uint32_t *))wrapped_symbol("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
