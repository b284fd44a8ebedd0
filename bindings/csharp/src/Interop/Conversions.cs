using System;
using System.Threading;
using GpuMetrics.Native;

namespace GpuMetrics
{
    /// <summary>Turns the ABI's "none" values into null.</summary>
    internal static class Optional
    {
        public static int? Index(uint index) => index == Api.GPUM_NO_INDEX ? null : (int?)index;
        public static ulong? Value(ulong value) => value == Api.GPUM_NO_VALUE ? null : (ulong?)value;
        public static long? Time(long time) => time == Api.GPUM_NO_TIME ? null : (long?)time;
    }

    internal static class Unsigned
    {
        public static uint Of(int value, string name) => (uint)Of((long)value, name);

        public static ulong Of(long value, string name) =>
            value >= 0 ? (ulong)value : throw new ArgumentOutOfRangeException(name, value, "It is negative.");
    }

    internal static class Nanoseconds
    {
        public static ulong Of(TimeSpan time, string name)
        {
            if (time < TimeSpan.Zero) throw new ArgumentOutOfRangeException(name, time, "It is negative.");
            return (ulong)time.Ticks > ulong.MaxValue / 100 ? ulong.MaxValue : (ulong)time.Ticks * 100;
        }

        public static ulong OfTimeout(TimeSpan timeout) =>
            timeout == Timeout.InfiniteTimeSpan ? Api.GPUM_WAIT_FOREVER : Of(timeout, nameof(timeout));
    }

    /// <summary>Arrays of structs, which a later library may have made longer.</summary>
    internal static unsafe class Strided
    {
        public static T* At<T>(T* items, uint stride, long index) where T : unmanaged =>
            (T*)((byte*)items + (stride * index));

        public static TCopy[] Copy<T, TCopy>(T* items, uint count, uint stride, Func<T, TCopy> copy) where T : unmanaged
        {
            var copies = new TCopy[count];
            for (int i = 0; i < count; i++) copies[i] = copy(*At(items, stride, i));
            return copies;
        }
    }

    internal static class Indices
    {
        public static int Check(int index, int count) => (uint)index < (uint)count
            ? index
            : throw new ArgumentOutOfRangeException(nameof(index), index, $"The count is {count}.");

        public static T[] Map<T>(int count, Func<int, T> get)
        {
            var items = new T[count];
            for (int i = 0; i < count; i++) items[i] = get(i);
            return items;
        }
    }
}
