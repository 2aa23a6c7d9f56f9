# For --sdm conda. The library itself comes from the checkout, or from the installed package.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - h5py >=3.12,<4
  - lazy-loader >=0.4
  - liac-arff >=2.5
  - llvmlite >=0.44
  - matplotlib-base >=3.9,<4
  - numba >=0.61,<0.69
  - numpy >=2.0,<3
  - openpyxl >=3.1.5
  - pandas >=2.2,<4
  - pillow >=11
  - pyarrow >=15
  - python-calamine >=0.4
  - pyyaml >=6,<7
  - requests >=2.32.5,<3
  - scikit-learn >=1.7,<2
  - scipy >=1.17,<2
  - seaborn-base >=0.13.2
  - tabulate >=0.9,<1
  - threadpoolctl >=3.5,<4
  - tqdm >=4.66,<5
  - urllib3 >=2.2
