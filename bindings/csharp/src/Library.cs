using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>What belongs to the loaded library, and to no object.</summary>
    public static unsafe class Library
    {
        /// <summary>Its release, such as "0.1.0".</summary>
        public static string Version => Utf8.Decode(Api.gpum_version_string());

        /// <summary>The clock of every time that the library gives.</summary>
        public static long NowNs => Api.gpum_now_ns();

        /// <summary>The calling thread's latest failure, or null. Scopes report theirs here, and do not
        /// throw.</summary>
        public static GpuMetricsException? LastError =>
            Api.gpum_last_error() is var result and < 0 ? GpuMetricsException.Last(result) : null;

        internal static void RequireCompatibleAbi()
        {
            uint version = Api.gpum_abi_version();
            if (version >> 16 == Api.GPUM_ABI_MAJOR && version >= ((Api.GPUM_ABI_MAJOR << 16) | Api.GPUM_ABI_MINOR))
                return;
            throw new GpuMetricsException(Result.ErrorUnsupported,
                $"The loaded library has ABI {version >> 16}.{version & 0xFFFF}, and this binding needs " +
                $"{Api.GPUM_ABI_MAJOR}.{Api.GPUM_ABI_MINOR}. Use the library that came with the binding.");
        }
    }
}
