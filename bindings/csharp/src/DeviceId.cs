using System;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Names a GPU by its UUID, its PCI address or both. The default value means the default GPU.</summary>
    public readonly unsafe struct DeviceId
    {
        internal readonly gpum_device_id Raw;

        internal DeviceId(gpum_device_id raw) => Raw = raw;

        /// <summary>The UUID has 16 bytes, or none.</summary>
        public DeviceId(ReadOnlySpan<byte> uuid, (uint Domain, uint Bus, uint Device, uint Function)? pciAddress = null)
        {
            if (uuid.Length is not (0 or 16)) throw new ArgumentException("A UUID has 16 bytes.", nameof(uuid));
            var raw = new gpum_device_id { has_pci_address = pciAddress is null ? 0u : 1u };
            uuid.CopyTo(new Span<byte>(raw.uuid, 16));
            (raw.pci_domain, raw.pci_bus, raw.pci_device, raw.pci_function) = pciAddress.GetValueOrDefault();
            Raw = raw;
        }

        public (uint Domain, uint Bus, uint Device, uint Function)? PciAddress =>
            Raw.has_pci_address == 0 ? null : (Raw.pci_domain, Raw.pci_bus, Raw.pci_device, Raw.pci_function);

        public byte[] GetUuid()
        {
            gpum_device_id raw = Raw;
            return new ReadOnlySpan<byte>(raw.uuid, 16).ToArray();
        }
    }
}
