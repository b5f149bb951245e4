program region
    integer :: a(60), i

    !$omp target map(from: a)
    do i = 1, 60
        if (mod(i, 3) == 0) then
            a(i) = 1
        else
            a(i) = 2 * i * i
        end if
    end do
    !$omp end target
    print '(i0)', sum(a)
end program
