<!-- Constructed -->
<cpudata arch='x86'>
  <cpuid eax_in='0x00000000' ecx_in='0x00' eax='0x0000001b' ebx='0x756e6547' ecx='0x6c65746e' edx='0x49656e69'/>
  <cpuid eax_in='0x00000001' ecx_in='0x00' eax='0x000606a6' ebx='0x00000000' ecx='0x00008024' edx='0x00200000'/>
  <cpuid eax_in='0x00000007' ecx_in='0x00' ebx='0x02000000' edx='0xbc040412'/>
  <cpuid eax_in='0x0000000a' ecx_in='0x00' eax='0x08300805' ebx='0x00000000' ecx='0x0000000f' edx='0x00008604'/>
  <msr index='0x1a0' edx='0x00000000' eax='0x00850089'/>
</cpudata>
