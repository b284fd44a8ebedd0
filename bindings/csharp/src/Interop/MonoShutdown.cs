using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;

namespace GpuMetrics
{
    /// <summary>Mono cannot exit, or unload a domain, while a thread of the library calls back. So the objects that
    /// have a thread are disposed first.</summary>
    internal static class MonoShutdown
    {
        private static readonly ConditionalWeakTable<Handle, object?>? Owners =
            Type.GetType("Mono.Runtime") is null ? null : Subscribe();

        public static void Watch(Handle owner) => Owners?.Add(owner, null);

        private static ConditionalWeakTable<Handle, object?> Subscribe()
        {
            AppDomain.CurrentDomain.ProcessExit += DisposeAll;
            AppDomain.CurrentDomain.DomainUnload += DisposeAll;
            return new();
        }

        private static void DisposeAll(object sender, EventArgs arguments)
        {
            foreach (KeyValuePair<Handle, object?> owner in Owners.ToArray()) owner.Key.Dispose();
            GC.WaitForPendingFinalizers();
        }
    }
}
