using System;
using System.Runtime.CompilerServices;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>A failed call, with the library's message. What a callback of yours threw is the inner
    /// exception.</summary>
    public sealed class GpuMetricsException : Exception
    {
        public GpuMetricsException(Result result, string message, Exception? innerException = null)
            : base(message, innerException) => Result = result;

        public Result Result { get; }

        internal static unsafe GpuMetricsException Last(Result result, Callback? callback = null)
        {
            string message = Utf8.Decode(Api.gpum_last_error_message());
            Exception? cause = callback?.TakeFailure();
            return new(result, cause is null ? message : $"{message} The cause: {cause.Message}", cause);
        }
    }

    internal static class Results
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static Result OrThrow(this Result result, Callback? callback = null) =>
            result >= 0 ? result : throw GpuMetricsException.Last(result, callback);

        /// <summary>For a call that creates the callback's owner: after a failure there is none to dispose
        /// it.</summary>
        public static void OrDiscard(this Result result, Callback? callback)
        {
            if (result < 0) callback?.Dispose();
            result.OrThrow(callback);
        }
    }
}
