<domain type="kvm" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0">
	<name>default_profiler</name>
	<memory unit="b">335544320</memory>
	<os>
		<type arch="x86_64" machine="q35">hvm</type>
	</os>
	<devices>
		<controller type="usb" index="0" model="none"></controller>
		<memballoon model="virtio-non-transitional" freePageReporting="on">
			<stats period="10"></stats>
		</memballoon>
	</devices>
	<metadata>
		<kubevirt xmlns="http://kubevirt.io">
			<uid>5eed0000-0000-4000-8000-000000000002</uid>
		</kubevirt>
	</metadata>
	<features>
		<acpi></acpi>
	</features>
	<cpu mode="host-model">
		<topology sockets="1" cores="1" threads="1"></topology>
	</cpu>
	<vcpu placement="static">1</vcpu>
</domain>
