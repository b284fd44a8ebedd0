using System;
using System.Collections.Generic;
using System.Linq;

namespace GpuMetrics.Tests
{
    internal static class Expect
    {
        public static void True(bool condition, string message = "It is false.")
        {
            if (!condition) throw new InvalidOperationException(message);
        }

        public static void Equal<T>(T expected, T actual) =>
            True(EqualityComparer<T>.Default.Equals(expected, actual), $"Expected <{expected}>, and got <{actual}>.");

        /// <summary>Compares the items' text, with spaces between them.</summary>
        public static void Items<T>(string expected, IEnumerable<T> actual) =>
            Equal(expected, string.Join(" ", actual.ToArray()));

        public static void Contains(string part, string? text) =>
            True(text?.Contains(part, StringComparison.Ordinal) == true, $"<{part}> is not in <{text}>.");

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T exception)
            {
                return exception;
            }
            throw new InvalidOperationException($"It threw no {typeof(T).Name}.");
        }

        public static GpuMetricsException Fails(Result result, Action action)
        {
            GpuMetricsException exception = Throws<GpuMetricsException>(action);
            True(exception.Result == result, $"Expected {result}, and got {exception.Result}: {exception.Message}");
            return exception;
        }
    }
}
