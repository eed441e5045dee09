# Peaks at boost clock: dense TFLOPS of the FP32, FP16 and tensor (FP16) pipes, and memory bandwidth in GB/s.
# They are third parties' transcriptions of datasheets. A figure that is not known is left out.
# mig is the size of the largest MIG profile: the 7 of 7g.80gb.
boards:
  Tesla V100-SXM2-16GB: {fp32: 15.7, fp16: 31.3, tensor: 125, memory: 900}
  Tesla V100-SXM2-32GB: {fp32: 15.7, fp16: 31.3, tensor: 125, memory: 900}
  Tesla V100-PCIE-16GB: {fp32: 14, fp16: 28.3, tensor: 112, memory: 900}
  Tesla V100-PCIE-32GB: {fp32: 14, fp16: 28.3, tensor: 112, memory: 900}
  Tesla T4: {fp32: 8.1, fp16: 16.2, tensor: 65, memory: 320}
  NVIDIA A10: {fp32: 31.2, fp16: 31.2, tensor: 125, memory: 600}
  NVIDIA A30: {mig: 4}
  NVIDIA A100-SXM4-40GB: {fp32: 19.5, fp16: 78, tensor: 312, memory: 1555, mig: 7}
  NVIDIA A100-PCIE-40GB: {fp32: 19.5, fp16: 78, tensor: 312, memory: 1555, mig: 7}
  NVIDIA A100 80GB PCIe: {fp32: 19.5, fp16: 78, tensor: 312, memory: 1935, mig: 7}
  NVIDIA A100-SXM4-80GB: {fp32: 19.5, fp16: 78, tensor: 312, memory: 2039, mig: 7}
  NVIDIA L4: {fp32: 30.3, fp16: 30.3, tensor: 121, memory: 300}
  NVIDIA L40S: {fp32: 91.6, fp16: 91.6, tensor: 362, memory: 864}
  NVIDIA H100 80GB HBM3: {fp32: 67, fp16: 133.8, tensor: 989, memory: 3350, mig: 7}
  NVIDIA H100 PCIe: {fp32: 51.2, fp16: 102.4, tensor: 756, memory: 2000, mig: 7}
  NVIDIA H100 NVL: {fp32: 60, fp16: 120, tensor: 835, memory: 3900, mig: 7}
  NVIDIA H200: {fp32: 67, fp16: 133.8, tensor: 989, memory: 4800, mig: 7}
  NVIDIA H200 NVL: {fp32: 60, fp16: 120, tensor: 840, memory: 4800, mig: 7}
  NVIDIA H20: {fp32: 44, tensor: 148, memory: 4000, mig: 7}
  NVIDIA H20-3e: {fp32: 44, tensor: 148, memory: 4800, mig: 7}
  NVIDIA B200: {fp32: 80, tensor: 2250, memory: 8000, mig: 7}
  NVIDIA GB200: {fp32: 80, tensor: 2500, memory: 8000, mig: 7}
  NVIDIA RTX PRO 6000 Blackwell Server Edition: {mig: 4}
  NVIDIA GeForce RTX 4090: {fp32: 82.6, fp16: 82.6, tensor: 330, memory: 1008}
  NVIDIA GeForce RTX 5090: {fp32: 104.8, fp16: 104.8, tensor: 419, memory: 1792}
  AMD Instinct MI300X: {fp32: 163.4, tensor: 1307, memory: 5300}
  AMD Instinct MI300X OAM: {fp32: 163.4, tensor: 1307, memory: 5300}
